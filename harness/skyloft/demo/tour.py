"""Running the demo, and telling what it did."""

import json
import shlex
import shutil
import sys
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
from skyloft.servers.process import Process
from skyloft.settings import Settings
from skyloft.web.tracker.scene import sample


def tour(settings: Settings, backend: str | None) -> Iterator[str]:
    """Start afresh in `settings.home`, and give the story a paragraph at a time."""
    Stack(settings).erase()
    shutil.rmtree(settings.home, ignore_errors=True)
    stack = Stack(Settings(settings.home, tile_url=settings.tile_url, tile_file=settings.tile_file))
    settings = stack.up(Gateway(public=True), backend=backend, ports={})
    yield from _launch_day(settings)
    yield _push(settings)
    yield _things_to_try(settings)
    yield f"Watch them fly at {settings.gateway_url}/"


def _launch_day(settings: Settings) -> Iterator[str]:
    now = datetime.now(UTC).replace(microsecond=0)
    with Archive(settings) as archive:
        for payload in (flight.FALLING, flight.RISING):
            archive.configurations.set(payload, flight.FIELDS)
        outcomes = archive.add_many(m for m in flight.messages(now) if m["time_created"] <= now)
        if refused := [outcome.reason for outcome in outcomes if not outcome.ok]:
            raise SkyloftError(f"the archive refused a simulated message: {refused[0]}")
        archive.name_flight(flight.FALLING, 1, "Last week's rehearsal")
        documents = Counter(outcome.id or "" for outcome in outcomes)
        merged = archive.get(documents.most_common(1)[0][0])
        yield f"One sentence, merged from all who heard it:\n{json.dumps(merged, indent=2)}"
        yield (
            f"{len(outcomes)} messages from {len(flight.STATIONS) + 1} listeners became "
            f"{len(documents)} documents.\n"
            + "\n".join(_report(archive, payload) for payload in (flight.FALLING, flight.RISING))
        )
    onward = [sys.executable, "-m", "skyloft.demo.onward", now.isoformat()]
    Process(settings.home, "balloons").start(onward, settings.environ())


def _report(archive: Archive, payload: str) -> str:
    latest, landing = archive.flight(payload), archive.predict(payload)
    burst = f", after its burst at {latest.burst.altitude:,.0f} m" if latest.burst else ""
    return (
        f"{payload} is {latest.phase} at {latest.last.altitude:,.0f} m{burst}. "
        f"It should land at {landing.time:%H:%M} UTC, within {landing.radius / 1000:.0f} km of "
        f"{landing.latitude:.3f}, {landing.longitude:.3f}."
    )


def _push(settings: Settings) -> str:
    with ChannelStore(settings) as store:
        channel = store.register("landings", "chase-phone")
        store.notify(channel.token, 1)
    Sync(settings).catch_up()
    pending = Lookups(settings).pending(channel.uaid)
    return f"The channel store was notified, and Redis has pending for {channel.uaid}: {pending}"


def _things_to_try(settings: Settings) -> str:
    message = sample(datetime.now(UTC))
    url = settings.gateway_url
    return (
        "Things to try:\n"
        f"  curl {url}/messages -d {shlex.quote(json.dumps(message))}\n"
        f"  curl '{url}/export?payload={flight.FALLING}&format=kml' -o flight.kml\n"
        f"  SKYLOFT_HOME={shlex.quote(str(settings.home))} skyloft predict {flight.FALLING}\n"
        "The demo keeps running until `skyloft down` (in a checkout, `make down`)."
    )
