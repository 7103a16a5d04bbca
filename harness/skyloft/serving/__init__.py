"""Serving HTTP to strangers, in bounded memory and with a bounded log.

A WebSocket or an event stream may stay open and quiet for as long as its handler runs. Like any
other connection, it is closed if its client stops reading.
"""

from skyloft.serving.bodies import BadEncoding, read_body
from skyloft.serving.clients import Buckets, address_of
from skyloft.serving.connections import Bounds, Crowded
from skyloft.serving.server import Server, serve_until_signal

__all__ = [
    "BadEncoding",
    "Bounds",
    "Buckets",
    "Crowded",
    "Server",
    "address_of",
    "read_body",
    "serve_until_signal",
]
