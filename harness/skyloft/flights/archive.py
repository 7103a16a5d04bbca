"""The archive, for Python programs."""

from collections.abc import Iterator
from datetime import datetime

from skyloft.archive.store import Store
from skyloft.flights import dividing, queries
from skyloft.flights.records import Flight, Listener, Payload, Point


class Archive(Store):
    """The store, and what its sentences say about payloads, flights and listeners."""

    def track(
        self,
        payload: str,
        start: datetime | None = None,
        end: datetime | None = None,
        *,
        data: bool = False,
    ) -> Iterator[Point]:
        """A payload's points in time order. With `data`, each has its document's `data` too."""
        query = queries.track_range(payload, start, end)
        return queries.points(self.database.rows("archive/track", include_docs=data, **query))

    def count(
        self, payload: str, start: datetime | None = None, end: datetime | None = None
    ) -> int:
        """How many of a payload's sentences hold a position."""
        query = queries.track_range(payload, start, end) | {"reduce": True}
        return sum(row["value"] for row in self.database.page("archive/track", **query))

    def flights(self, payload: str) -> list[Flight]:
        """A payload's flights, the earliest first."""
        return list(dividing.flights(self.database, payload))

    def payloads(self) -> Iterator[Payload]:
        """Every payload that has a point, by name."""
        return queries.payloads(self.database)

    def listeners(self) -> Iterator[Listener]:
        """Every callsign that has uploaded anything, by name."""
        return queries.listeners(self.database)
