"""Telling the crew, and devices that follow a payload, what its flight has just done."""
