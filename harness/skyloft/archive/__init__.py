"""The telemetry archive: storing messages as documents."""
