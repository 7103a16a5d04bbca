"""The SimplePush channel store."""
