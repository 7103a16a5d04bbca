"""Mirroring the channel store into Redis, and reading it there."""
