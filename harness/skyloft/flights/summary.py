"""What the lists need of one payload, small enough to keep for all of them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from skyloft.couch import Json
from skyloft.flights.records import Flight, Payload, Phase, Place
from skyloft.times import to_datetime

if TYPE_CHECKING:
    from skyloft.flights.history import History


@dataclass(frozen=True)
class Summary:
    #: None if all of it is hidden, or for the sentences whose payload cannot be read.
    payload: Payload | None
    flights: list[Flight]
    #: For each spelling of a callsign, how many transmissions it heard, and the time of the last.
    heard: dict[str, tuple[int, int]]

    @classmethod
    def of(cls, history: "History") -> "Summary":
        transmissions = history.transmissions
        latest = {each.receivers: each.time for each in transmissions}
        heard: dict[str, tuple[int, int]] = {}
        for receivers, count in Counter(each.receivers for each in transmissions).items():
            for callsign in receivers:
                total, time = heard.get(callsign, (0, 0))
                heard[callsign] = total + count, max(time, latest[receivers])
        if not (history.payload and transmissions):
            return cls(None, [], heard)
        return cls(payload_of(history), history.flights, heard)

    @classmethod
    def from_json(cls, saved: Json) -> "Summary":
        payload = saved["payload"] and Payload(**_revived(saved["payload"]))
        flights = [Flight(**_revived(flight)) for flight in saved["flights"]]
        return cls(payload, flights, saved["heard"])


def payload_of(history: "History") -> Payload:
    flight = history.flights[-1] if history.flights else None
    last = flight.last if flight else None
    believed = history.time[history.left_out == 0]
    return Payload(
        history.payload,
        int((history.latitude == history.latitude).sum()),
        last.time if last else None,
        last.latitude if last else None,
        last.longitude if last else None,
        last.altitude if last else None,
        transmissions=len(history.time),
        last_heard=to_datetime(int((believed if len(believed) else history.time)[-1])),
        phase=flight.phase if flight else None,
    )


def flights_in(summaries: Iterable[Summary]) -> list[Flight]:
    flights = (flight for summary in summaries for flight in summary.flights)
    return sorted(flights, key=lambda flight: (flight.start, flight.payload))


def payloads_in(summaries: Iterable[Summary]) -> list[Payload]:
    return sorted((s.payload for s in summaries if s.payload), key=lambda payload: payload.name)


def _revived(saved: Json) -> Json:
    for name, value in saved.items():
        if isinstance(value, dict):
            saved[name] = Place(**_revived(value))
        elif value and name in {"time", "start", "end", "since", "until", "last_heard"}:
            saved[name] = datetime.fromisoformat(value)
        elif value and name == "phase":
            saved[name] = Phase(value)
    return saved
