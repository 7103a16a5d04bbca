"""The archive, for Python programs."""

import difflib
import hashlib
import itertools
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from skyloft.archive import notes
from skyloft.archive.notes import Notes
from skyloft.archive.queries import EVER, counts
from skyloft.archive.store import Store
from skyloft.couch import Database
from skyloft.errors import SkyloftError
from skyloft.flights import addresses, hiding, listeners, summary, views
from skyloft.flights.annotations import Annotations, heart
from skyloft.flights.catalogue import Catalogue
from skyloft.flights.records import (
    Expectation,
    Flight,
    FlightListener,
    Listener,
    Payload,
    Point,
    Prediction,
    Reading,
)
from skyloft.settings import Settings
from skyloft.times import aware, to_datetime, to_milliseconds

if TYPE_CHECKING:
    from skyloft.flights.history import History

# A point is judged by those around it, so this much is read on either side of a range.
_CONTEXT = timedelta(days=3) // timedelta(milliseconds=1)
_DOCUMENTS_AT_ONCE = 2_000


class Archive(Store):
    """The store, and what its sentences say about payloads, flights and listeners.

    What has been hidden is in none of the answers. `which` is a flight's number, address or name.
    """

    def __init__(self, settings: Settings | Database | None = None) -> None:
        settings = settings or Settings.load()
        super().__init__(settings)
        file = None
        if isinstance(settings, Settings):
            server = settings.couchdb_urls[0].rpartition("@")[2]
            name = hashlib.sha256(f"{server}/{settings.archive_db}".encode()).hexdigest()[:16]
            file = settings.home / "cache" / f"flights-{name}.json"
        self.catalogue = Catalogue(self, file, self.history)
        self._recent: tuple[object, History] | None = None

    def history(self, payload: str) -> "History":
        """All that a payload has sent, analysed. It is read again only if the archive changes."""
        return self._history(payload, None, None)

    def track(
        self,
        payload: str,
        start: datetime | None = None,
        end: datetime | None = None,
        *,
        data: bool = False,
        all: bool = False,
    ) -> Iterator[Point]:
        """A payload's points in time order. With `data`, each has its document's `data` too.

        With `all`, the points that no balloon could have reached are there, each with the reason.
        """
        points = self._history(payload, start, end).sourced_points(start, end, all)
        while page := list(itertools.islice(points, _DOCUMENTS_AT_ONCE)):
            if data:
                ids = [[row.id for each in sources for row in each.rows] for _, sources in page]
                docs = self.database.fetch(itertools.chain.from_iterable(ids))
                for (point, _), own in zip(page, ids, strict=True):
                    found = [docs[id]["data"] for id in reversed(own) if id in docs]
                    point.data = {name: value for each in found for name, value in each.items()}
            yield from (point for point, _ in page)

    def readings(
        self, payload: str, start: datetime | None = None, end: datetime | None = None
    ) -> Iterator[Reading]:
        """Every transmission in time order, with or without a fix, with its sensors' values."""
        return self._history(payload, start, end).readings(start, end)

    def count(
        self, payload: str, start: datetime | None = None, end: datetime | None = None
    ) -> int:
        """How many of a payload's transmissions hold a position."""
        history = self._history(payload, start, end)
        return sum(t.latitude is not None for t in history.transmissions[history.span(start, end)])

    def flights(self, payload: str | None = None) -> list[Flight]:
        """A payload's flights, or every payload's, the earliest first."""
        return summary.flights_in(self.catalogue.summaries(payload).values())

    def flight(self, payload: str, which: str | int = -1) -> Flight:
        return addresses.find(self.flights(payload), which)

    def payloads(self) -> Iterator[Payload]:
        """Every payload that has been heard, with or without a fix, by name."""
        return iter(summary.payloads_in(self.catalogue.summaries().values()))

    def check(self, payload: str) -> None:
        """Raise an error that suggests what was meant, unless the payload has been heard."""
        if summary.payloads_in(self.catalogue.summaries(payload).values()):
            return
        names = {name.upper(): name for name in counts(self.database) if name}
        if payload in names.values():
            raise SkyloftError(f"all of {payload!r} is hidden; see `skyloft unhide --help`")
        similar = difflib.get_close_matches(payload.upper(), names, 1)
        hint = f"did you mean {names[similar[0]]!r}?" if similar else "see `skyloft payloads`"
        raise SkyloftError(f"no payload {payload!r} has been heard; {hint}")

    def last_heard(self) -> dict[str, datetime]:
        """Each payload's latest sentence, even if it is hidden or wrong. Nothing is analysed."""
        return {name: to_datetime(time) for name, time in views.last_heard(self.database).items()}

    def listeners(self) -> Iterator[Listener]:
        """Every callsign that has uploaded anything, by name."""
        return listeners.everyone(self.database, self.catalogue.summaries().values())

    def flight_listeners(self, flight: Flight) -> list[FlightListener]:
        """Those who heard a flight or chased it, with their counts, signals and ranges."""
        from skyloft.flights import audience

        history = self._history(flight.payload, flight.since, flight.until)
        return audience.of_flight(self.database, history, flight)

    def predict(
        self, payload: str, at: datetime | None = None, expectation: Expectation | None = None
    ) -> Prediction:
        """Where the latest flight will land, from no sentence later than `at`.

        `expectation` is tried in place of the payload's own. Raises `NoPrediction`.
        """
        history = self.history(payload)
        return (history.until(aware(at)) if at else history).predict(None, expectation)

    def expectation(self, payload: str) -> Expectation:
        return Annotations.of(Notes.load(self.database), payload).expectation

    def expect(
        self, payload: str, burst_altitude: float | None = None, descent_rate: float | None = None
    ) -> Expectation:
        """Set either or both, before the flight or during it. With neither, both are reset."""
        values = {"burst_altitude": burst_altitude, "descent_rate": descent_rate}
        given = {name: value for name, value in values.items() if value is not None}
        expectation = replace(self.expectation(payload), **given) if given else Expectation()
        notes.write(self.database, "expect", payload, **given)
        return expectation

    def name_flight(self, payload: str, which: str | int, name: str) -> Flight:
        """An empty name takes the name away."""
        at = heart(self.flight(payload, which))
        notes.write(self.database, "flight", payload, at=at, name=name.strip())
        return self.flight(payload, to_datetime(at).isoformat())

    def bound_flight(
        self,
        payload: str,
        which: str | int,
        start: datetime | None = None,
        end: datetime | None = None,
    ) -> Flight:
        """Make one flight of all from `start` to `end`. With neither, the model decides again."""
        flight = self.flight(payload, which)
        start, end = start and aware(start), end and aware(end)
        first, last = start or flight.start, end or flight.end
        if first > last:
            raise SkyloftError(f"the flight would start at {first:%F %TZ}, after its end")
        inside = [point.time for point in self.track(payload, first, last)]
        if not inside:
            raise SkyloftError(f"{payload!r} has no point between {first:%F %TZ} and {last:%F %TZ}")
        middle = to_datetime(heart(flight))
        at = to_milliseconds(min(inside, key=lambda time: abs(time - middle)))
        bounds = {"start": start and to_milliseconds(start), "end": end and to_milliseconds(end)}
        name = flight.name if start or end else None
        notes.write(self.database, "flight", payload, at=at, name=name, **bounds)
        return addresses.at(found := self.flights(payload), to_datetime(at)) or found[-1]

    def hide(
        self,
        payload: str,
        since: datetime | None = None,
        until: datetime | None = None,
        reason: str | None = None,
    ) -> int:
        """Take a stretch out of every list, track and page, and count its transmissions.

        Nothing is deleted. With no `until` it ends now, so a later flight shows.
        """
        if payload not in counts(self.database):
            self.check(payload)
        return hiding.hide(self.database, payload, since, until, reason)

    def unhide(
        self, payload: str, since: datetime | None = None, until: datetime | None = None
    ) -> int:
        """Show a stretch again, and return how many transmissions in it were hidden."""
        return hiding.unhide(self.database, payload, since, until)

    def purge(self, *, payload: str | None = None, listener: str | None = None) -> int:
        count = super().purge(payload=payload, listener=listener)
        self.forget()
        return count

    def forget(self) -> None:
        """Remove the summaries of flights that are kept on this machine. They are made again."""
        self._recent = None
        self.catalogue.forget()

    def _history(self, payload: str, start: datetime | None, end: datetime | None) -> "History":
        about = self.database.request("GET")
        key = payload, about["update_seq"], about.get("purge_seq")
        if (recent := self._recent) and recent[0] == key:
            return recent[1]
        if start or end:
            since = to_milliseconds(start) - _CONTEXT if start else -EVER
            until = to_milliseconds(end) + _CONTEXT if end else EVER
            return views.history(self, payload, since, max(since, until))
        self._recent = recent = None  # Two long histories need not be in memory together.
        history = views.history(self, payload)
        self._recent = key, history
        return history
