"""Turning the JavaScript folders into design documents, and putting them on a server."""
