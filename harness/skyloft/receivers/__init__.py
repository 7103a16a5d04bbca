"""Turning what receivers write and send into messages."""
