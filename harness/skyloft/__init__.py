"""skyloft: an archive for high-altitude-balloon telemetry, and a SimplePush channel store."""

import importlib
from typing import TYPE_CHECKING, Any

from skyloft.errors import SkyloftError

if TYPE_CHECKING:
    from skyloft.alerts.subscriptions import Alerts
    from skyloft.archive.records import Outcome
    from skyloft.channels.mirror.lookups import Lookups
    from skyloft.channels.records import Channel
    from skyloft.channels.store import ChannelStore
    from skyloft.flights.archive import Archive
    from skyloft.flights.records import (
        Expectation,
        Flight,
        FlightListener,
        Listener,
        NoFlight,
        NoPrediction,
        Payload,
        Phase,
        Place,
        Point,
        Prediction,
        Reading,
    )
    from skyloft.settings import Settings

__all__ = [
    "Alerts",
    "Archive",
    "Channel",
    "ChannelStore",
    "Expectation",
    "Flight",
    "FlightListener",
    "Listener",
    "Lookups",
    "NoFlight",
    "NoPrediction",
    "Outcome",
    "Payload",
    "Phase",
    "Place",
    "Point",
    "Prediction",
    "Reading",
    "Settings",
    "SkyloftError",
]

# Imported on first use, which keeps the command line and the pytest plugin quick to start.
_HOMES = {
    "Alerts": "alerts.subscriptions",
    "Archive": "flights.archive",
    "Channel": "channels.records",
    "ChannelStore": "channels.store",
    "Lookups": "channels.mirror.lookups",
    "Outcome": "archive.records",
    "Settings": "settings",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'skyloft' has no attribute {name!r}")
    home = _HOMES.get(name, "flights.records")
    return getattr(importlib.import_module(f"skyloft.{home}"), name)
