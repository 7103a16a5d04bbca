"""The SimplePush service: WebSockets for devices, and endpoints for application servers."""
