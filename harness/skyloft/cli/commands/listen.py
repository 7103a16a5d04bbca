"""`listen`."""

from ipaddress import IPv4Network

import click

from skyloft.cli import cli
from skyloft.cli.output import start_logging
from skyloft.policy import LIMITS

HORUS_PORT = 55672


def _network(text: str) -> IPv4Network:
    try:
        return IPv4Network(text.strip(), strict=False)
    except ValueError:
        raise ValueError(
            "give an address like 192.168.1.20, or a network like 192.168.1.0/24."
        ) from None


@cli.command()
@click.option("--callsign", required=True, help="Who is receiving.")
@click.option(
    "--to",
    metavar="URL",
    envvar="SKYLOFT_LISTEN_TO",
    help="A gateway's address, with the account. Without it, the archive on this machine.",
)
@click.option(
    "--port",
    "ports",
    type=click.IntRange(0, 65535),
    multiple=True,
    default=[HORUS_PORT],
    show_default=True,
    help="A UDP port. Repeat it for several.",
)
@click.option(
    "--from",
    "others",
    type=_network,
    metavar="ADDRESS",
    multiple=True,
    help="Also accept datagrams from this machine or network, such as 192.168.1.0/24.",
)
def listen(
    callsign: str, to: str | None, ports: tuple[int, ...], others: tuple[IPv4Network, ...]
) -> None:
    """Store what a Horus receiver or lora-gateway on this machine broadcasts.

    What cannot be sent yet waits on disk, and goes when the archive is in reach again.

    Example: skyloft listen --callsign M0XYZ --to https://M0XYZ:PASSWORD@balloons.example.org/
    """
    import signal
    import threading
    from contextlib import closing

    from skyloft.receivers.listen.destinations import Gateway, Local
    from skyloft.receivers.listen.ports import Ports, Senders
    from skyloft.receivers.listen.run import Listener
    from skyloft.settings import Settings

    callsign = callsign.strip()
    if not (0 < len(callsign) <= LIMITS.callsign_characters and callsign.isprintable()):
        raise click.UsageError(f"--callsign needs 1 to {LIMITS.callsign_characters} characters.")
    start_logging()
    destination = Local(Settings.load) if to is None else Gateway(to)
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    with closing(Ports(ports, Senders(others))) as opened:
        Listener(callsign, destination, Settings.load().home).run(opened, stop)
