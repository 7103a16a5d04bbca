"""`skyloft demo`: a simulated launch day, in a state folder of its own."""

from skyloft.settings import Settings


def demo_settings(settings: Settings) -> Settings:
    """Whatever the environment names, the demo uses servers of its own."""
    return Settings.load(
        {"SKYLOFT_HOME": str(settings.home / "demo"), "SKYLOFT_TILE_URL": settings.tile_url or ""}
    )
