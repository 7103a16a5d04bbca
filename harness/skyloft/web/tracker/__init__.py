"""The live tracker page, which the gateway serves."""
