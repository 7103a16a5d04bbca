"""A module for each program whose files we read, turning its records into messages."""
