"""`skyloft demo`: a simulated launch day, in a state folder of its own."""

from pathlib import Path

from skyloft.settings import Settings


def demo_home(home: Path) -> Path:
    return home / "demo"


def demo_settings(settings: Settings) -> Settings:
    """Whatever the environment names, the demo uses servers of its own. It keeps the streets."""
    tiles = {name: value for name, value in settings.environ().items() if "_TILE_" in name}
    return Settings.load({"SKYLOFT_HOME": str(demo_home(settings.home)), **tiles})
