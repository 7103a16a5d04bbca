"""The telemetry archive: adding messages, and reading tracks, payloads and listeners."""
