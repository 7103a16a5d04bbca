"""skyloft: an archive for high-altitude-balloon telemetry, and a SimplePush channel store."""

import importlib
from typing import TYPE_CHECKING, Any

from skyloft.errors import SkyloftError

if TYPE_CHECKING:
    from skyloft.archive.archive import Archive
    from skyloft.archive.records import Flight, Listener, Outcome, Payload, Point
    from skyloft.channels.records import Channel
    from skyloft.channels.store import ChannelStore
    from skyloft.settings import Settings
    from skyloft.sync.lookups import Lookups

__all__ = [
    "Archive",
    "Channel",
    "ChannelStore",
    "Flight",
    "Listener",
    "Lookups",
    "Outcome",
    "Payload",
    "Point",
    "Settings",
    "SkyloftError",
]

# Imported on first use, which keeps the command line and the pytest plugin quick to start.
_HOMES = {
    "Archive": "archive.archive",
    "Channel": "channels.records",
    "ChannelStore": "channels.store",
    "Flight": "archive.records",
    "Lookups": "sync.lookups",
    "Listener": "archive.records",
    "Outcome": "archive.records",
    "Payload": "archive.records",
    "Point": "archive.records",
    "Settings": "settings",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skyloft' has no attribute {name!r}")
    return getattr(importlib.import_module(f"skyloft.{_HOMES[name]}"), name)
