"""skyloft: an archive for high-altitude-balloon telemetry, and a SimplePush channel store."""

import importlib
from typing import TYPE_CHECKING, Any

from skyloft.errors import SkyloftError

if TYPE_CHECKING:
    from skyloft.archive.records import Outcome
    from skyloft.channels.mirror.lookups import Lookups
    from skyloft.channels.records import Channel
    from skyloft.channels.store import ChannelStore
    from skyloft.flights.archive import Archive
    from skyloft.flights.records import Flight, Listener, Payload, Point
    from skyloft.settings import Settings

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
    "Archive": "flights.archive",
    "Channel": "channels.records",
    "ChannelStore": "channels.store",
    "Flight": "flights.records",
    "Lookups": "channels.mirror.lookups",
    "Listener": "flights.records",
    "Outcome": "archive.records",
    "Payload": "flights.records",
    "Point": "flights.records",
    "Settings": "settings",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skyloft' has no attribute {name!r}")
    return getattr(importlib.import_module(f"skyloft.{_HOMES[name]}"), name)
