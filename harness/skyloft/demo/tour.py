"""Running the demo, and telling what it did."""

import json
import random
import shlex
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

from skyloft.channels.mirror.follower import Sync
from skyloft.channels.mirror.lookups import Lookups
from skyloft.channels.store import ChannelStore
from skyloft.demo import flight
from skyloft.errors import SkyloftError
from skyloft.flights.archive import Archive
from skyloft.operations.services import Gateway
from skyloft.operations.stack import Stack
from skyloft.settings import Settings


def tour(settings: Settings, backend: str | None) -> Iterator[str]:
    """Start afresh in `settings.home`, and give the story a paragraph at a time."""
    Stack(settings).erase()
    shutil.rmtree(settings.home, ignore_errors=True)
    stack = Stack(Settings(settings.home, tile_url=settings.tile_url))
    settings = stack.up(Gateway(public=True), backend=backend, ports={})
    yield from _launch_day(settings)
    yield _push(settings)
    yield _things_to_try(settings)
    yield f"See the flight at {settings.gateway_url}/"


def _launch_day(settings: Settings) -> Iterator[str]:
    now = datetime.now(UTC).replace(microsecond=0)
    with Archive(settings) as archive:
        outcomes = archive.add_many(flight.messages(now, random.Random()))
        if refused := [outcome.reason for outcome in outcomes if not outcome.ok]:
            raise SkyloftError(f"the archive refused a simulated message: {refused[0]}")
        documents = Counter(outcome.id or "" for outcome in outcomes)
        merged = archive.get(documents.most_common(1)[0][0])
        yield f"One sentence, merged from all who heard it:\n{json.dumps(merged, indent=2)}"
        points = list(archive.track(flight.PAYLOAD))
    peak = max(points, key=lambda point: point.altitude or 0)
    yield (
        f"{len(outcomes)} messages from {len(flight.STATIONS) + 1} listeners became "
        f"{len(documents)} documents.\n{flight.PAYLOAD} has a track of {len(points)} points: "
        f"launch at {points[0].time:%H:%M} UTC, burst at {peak.altitude:,} m at {peak.time:%H:%M}, "
        f"landing at {points[-1].latitude}, {points[-1].longitude} at {points[-1].time:%H:%M}."
    )


def _push(settings: Settings) -> str:
    with ChannelStore(settings) as store:
        channel = store.register("landings", "chase-phone")
        store.notify(channel.token, 1)
    Sync(settings).catch_up()
    pending = Lookups(settings).pending(channel.uaid)
    return f"The channel store was notified, and Redis has pending for {channel.uaid}: {pending}"


def _things_to_try(settings: Settings) -> str:
    raw = flight.raw_sentence(f"MINE,1,{time.strftime('%H:%M:%S', time.gmtime())},52.2,0.1,150")
    message = {"type": "RECEIVED_TELEM", "callsign": "ME", "data": {"_raw": raw}}
    url = settings.gateway_url
    return (
        "Things to try:\n"
        f"  curl {url}/messages -d {shlex.quote(json.dumps(message))}\n"
        f"  curl '{url}/export?payload={flight.PAYLOAD}&format=kml' -o flight.kml\n"
        f"  SKYLOFT_HOME={shlex.quote(str(settings.home))} skyloft listeners\n"
        "The demo keeps running until `skyloft down` (in a checkout, `make down`)."
    )
