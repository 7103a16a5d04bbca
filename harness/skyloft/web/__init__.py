"""The gateway: the one port that uploaders and viewers use."""
