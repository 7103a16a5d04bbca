"""The UDP ports, shared with other programs, and which machines are heard on them."""

import logging
import select
import socket
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from ipaddress import IPv4Address, IPv4Network

import psutil
from cachetools.func import ttl_cache

from skyloft.errors import SkyloftError

log = logging.getLogger(__name__)

_DATAGRAM_BYTES = 4_096
_BUFFER_BYTES = 4_000_000
# A burst is gathered into one write, until it pauses or has gone on too long.
_PAUSE_SECONDS = 0.005
_BURST_SECONDS = 0.1
_BURST_DATAGRAMS = 5_000


@ttl_cache(ttl=1)
def _own_addresses() -> set[str]:
    """They change as a chase car moves between networks."""
    return {each.address for card in psutil.net_if_addrs().values() for each in card}


class Senders:
    """This machine, and the networks named. Its own broadcasts come from its network address."""

    def __init__(self, others: Iterable[IPv4Network] = ()) -> None:
        self._others = list(others)

    def admit(self, address: str) -> bool:
        if address.startswith("127.") or address in _own_addresses():
            return True
        return any(IPv4Address(address) in network for network in self._others)


class Ports:
    def __init__(self, numbers: Iterable[int], senders: Senders) -> None:
        self._senders = senders
        self._sockets = [_bind(number) for number in dict.fromkeys(numbers)]
        self.numbers: list[int] = [each.getsockname()[1] for each in self._sockets]
        self._has_warned = False

    def close(self) -> None:
        for each in self._sockets:
            each.close()

    def burst(self, seconds: float) -> list[tuple[bytes, datetime]]:
        """Wait this long for datagrams, and return each with the time that it was heard."""
        heard: list[tuple[bytes, datetime]] = []
        ready, _, _ = select.select(self._sockets, [], [], seconds)
        end = time.monotonic() + _BURST_SECONDS
        while ready:
            for each in ready:
                heard += self._waiting_on(each)
            if len(heard) >= _BURST_DATAGRAMS or time.monotonic() > end:
                break
            ready, _, _ = select.select(self._sockets, [], [], _PAUSE_SECONDS)
        return heard

    def _waiting_on(self, port: socket.socket) -> Iterator[tuple[bytes, datetime]]:
        now = datetime.now(UTC)
        with suppress(BlockingIOError):
            for _ in range(_BURST_DATAGRAMS):
                datagram, (address, _) = port.recvfrom(_DATAGRAM_BYTES)
                if self._senders.admit(address):
                    yield datagram, now
                elif not self._has_warned:
                    self._has_warned = True
                    log.warning("ignoring other machines; `--from %s` would admit one", address)


def _bind(number: int) -> socket.socket:
    port = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    port.setblocking(False)
    for option in (socket.SO_REUSEADDR, socket.SO_REUSEPORT):
        port.setsockopt(socket.SOL_SOCKET, option, 1)
    with suppress(OSError):  # Linux gives what it can; macOS refuses more than it has.
        port.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
    try:
        # Only the wildcard address receives broadcasts.
        port.bind(("", number))
    except OSError as error:
        port.close()
        raise SkyloftError(
            f"cannot listen on UDP port {number} ({error.strerror}); "
            "stop the program that will not share it, or try another --port"
        ) from None
    return port
