"""What admins have said about a payload's flights: what is hidden, names, bounds, expectations."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace

from skyloft.archive.configurations import FlightName
from skyloft.archive.notes import Notes
from skyloft.couch import Json
from skyloft.flights import addresses
from skyloft.flights.records import Expectation, Flight
from skyloft.times import to_datetime, to_milliseconds

# In milliseconds: later than any sentence, and early enough to be a date.
_LATEST = 10**14


@dataclass(frozen=True)
class Annotations:
    """One payload's notes, and the flights that imported documents list it in."""

    hidden: list[tuple[int, int]]
    about_flights: list[Json]
    expectation: Expectation
    imported: Sequence[FlightName]

    @classmethod
    def of(cls, notes: Notes, payload: str, imported: Sequence[FlightName] = ()) -> "Annotations":
        names = [field.name for field in fields(Expectation)]
        expected: Json = {}
        for note in notes.about(payload, "expect"):
            given = {name: note[name] for name in names if name in note}
            expected = expected | given if given else {}
        about_flights = [note for note in notes.about(payload, "flight") if "at" in note]
        return cls(notes.hidden(payload), about_flights, Expectation(**expected), imported)

    def shown(self, rows: Iterable[Json]) -> Iterator[Json]:
        if not self.hidden:
            return iter(rows)
        return (row for row in rows if not any(a <= row["key"][1] <= b for a, b in self.hidden))

    def bounds(self) -> list[tuple[int, int | None, int | None]]:
        """Each as a time within the flight, a start and an end. With neither, it undoes both."""
        return [
            (note["at"], note.get("start"), note.get("end"))
            for note in self.about_flights
            if "start" in note or "end" in note or "name" not in note
        ]

    def named(self, flights: list[Flight]) -> list[Flight]:
        names: dict[str, str | None] = {
            flight.address: known.name
            for known in self.imported
            for flight in flights
            if known.start <= to_milliseconds(flight.end)
            and to_milliseconds(flight.start) <= known.end
        }
        for note in self.about_flights:
            if "name" in note and not any(a <= note["at"] <= b for a, b in self.hidden):
                time = to_datetime(min(max(note["at"], 0), _LATEST))
                if flight := addresses.at(flights, time):
                    names[flight.address] = note["name"] or None
        return [replace(f, name=names[f.address]) if f.address in names else f for f in flights]


def heart(flight: Flight) -> int:
    """A time that will stay within a flight, however its ends move."""
    if flight.burst or not flight.flew:
        return to_milliseconds(flight.burst.time if flight.burst else flight.end)
    last = flight.landing.time if flight.landing else flight.end
    return to_milliseconds(flight.began + (last - flight.began) / 2)
