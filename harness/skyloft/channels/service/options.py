"""What the service takes, and for how long. `docs/channels.md` lists these."""

from dataclasses import dataclass

#: A rate may be exceeded for as long as this, by a client that has been quiet.
BURST_SECONDS = 10


@dataclass(frozen=True)
class Options:
    """Times are in seconds, and rates are for each second."""

    #: Where application servers reach the service. By default, where the device did.
    url: str | None = None
    resend: float = 60
    expire: float = 30 * 86_400
    hello_seconds: float = 30
    connections: int = 10_000
    frame_bytes: int = 65_536
    channels: int = 200
    #: Requests from one address.
    rate: float = 1_000
    #: Messages on one socket.
    device_rate: float = 50
