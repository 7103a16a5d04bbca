"""All that one payload has sent, and what the model makes of it."""

import bisect
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property

import numpy as np

from skyloft.couch import Json
from skyloft.flights import prediction
from skyloft.flights.annotations import Annotations
from skyloft.flights.model import REASONS, Analysis, Bound, Course, analyse
from skyloft.flights.model.cleaning import Verdicts
from skyloft.flights.physics import Floats, Mask
from skyloft.flights.records import Expectation, Flight, NoPrediction, Point, Prediction, Reading
from skyloft.flights.transmissions import CLOCKS, Transmission, from_row, merge, once_each, order
from skyloft.times import to_datetime, to_milliseconds


def _columns(transmissions: list[Transmission]) -> Floats:
    return np.array([each[:5] for each in transmissions], float).reshape(-1, 5).T.copy()


class History:
    """It never changes, so threads can share it. The arrays go with `transmissions`."""

    def __init__(
        self,
        payload: str,
        annotations: Annotations,
        transmissions: list[Transmission],
        columns: Floats | None = None,
    ) -> None:
        self.payload = payload
        self.annotations = annotations
        self.expectation = annotations.expectation
        self.transmissions = transmissions
        self._columns = _columns(transmissions) if columns is None else columns
        time, self._count, self.latitude, self.longitude, self.altitude = self._columns
        self.time = time.astype(np.int64)
        self._predictions: dict[tuple[Flight, Expectation], Prediction] = {}

    @classmethod
    def of(cls, payload: str, annotations: Annotations, rows: Iterable[Json]) -> "History":
        """From rows of the readings view, in its order."""
        return cls(payload, annotations, merge(map(from_row, annotations.shown(rows))))

    def changed(self, gone: Mapping[str, int], rows: Iterable[Json]) -> "History":
        """Without the documents in `gone`, which gives the time of each, and then with `rows`."""
        new = [from_row(row) for row in self.annotations.shown(rows)]
        if not (times := [*gone.values(), *(row.time for row in new)]):
            return self
        keep = int(self.time.searchsorted((min(times) - CLOCKS) // 1000 * 1000))
        old = (row for each in self.transmissions[keep:] for row in each.rows if row.id not in gone)
        tail = merge(sorted([*old, *new], key=order))
        columns = np.hstack((self._columns[:, :keep], _columns(tail)))
        return History(self.payload, self.annotations, self.transmissions[:keep] + tail, columns)

    def until(self, at: datetime) -> "History":
        """What had been sent by then."""
        span = self.span(None, at)
        if span.stop == len(self.time):
            return self
        kept = self.transmissions[span]
        return History(self.payload, self.annotations, kept, self._columns[:, span])

    @cached_property
    def _analysis(self) -> Analysis:
        place = self.latitude, self.longitude, self.altitude
        bounds = [Bound(*bound) for bound in self.annotations.bounds()]
        return analyse(self.time, *place, bounds, count=self._count, payload=self.payload)

    @cached_property
    def flights(self) -> list[Flight]:
        return self.annotations.named(self._analysis.flights)

    @property
    def kept(self) -> Mask:
        return self._analysis.kept

    @property
    def left_out(self) -> Verdicts:
        """Indexes into `REASONS`."""
        return self._analysis.left_out

    @property
    def ascent_rate(self) -> Floats:
        return self._analysis.ascent_rate

    def span(self, start: datetime | None = None, end: datetime | None = None) -> slice:
        """The transmissions between two times, both included."""
        first = int(self.time.searchsorted(to_milliseconds(start))) if start else 0
        limit = self.time.searchsorted(to_milliseconds(end), "right") if end else len(self.time)
        return slice(first, max(first, int(limit)))

    def _judged(self, span: slice) -> Iterator[tuple[Transmission, float | None, str | None]]:
        rates = (
            None if rate != rate else rate for rate in self.ascent_rate[span].round(2).tolist()
        )
        reasons = map(REASONS.__getitem__, self.left_out[span].tolist())
        return zip(self.transmissions[span], rates, reasons, strict=True)

    def readings(
        self, start: datetime | None = None, end: datetime | None = None
    ) -> Iterator[Reading]:
        """Every transmission, with or without a fix."""
        for each, rate, reason in self._judged(self.span(start, end)):
            time, count, latitude, longitude, altitude, receivers, signals, fields, text = each[:9]
            heard = list(receivers), dict(signals or ()), dict(fields), text, count, rate, reason
            yield Reading(to_datetime(time), latitude, longitude, altitude, *heard)

    def sourced_points(
        self, start: datetime | None, end: datetime | None, all: bool
    ) -> Iterator[tuple[Point, list[Transmission]]]:
        """Each point with its transmissions: those with one time and position make one point.

        With `all`, the points that were left out are there too.
        """
        moment = None
        current: dict[object, tuple[Point, list[Transmission]]] = {}
        for each, rate, reason in self._judged(self.span(start, end)):
            time, _, latitude, longitude, altitude = each[:5]
            if latitude is None or longitude is None or (reason and not all):
                continue
            if time != moment:
                yield from current.values()
                moment, current = time, {}
            place = latitude, longitude, altitude
            if place in current:
                point, sources = current[place]
                point.receivers = list(once_each((*point.receivers, *each.receivers)))
                sources.append(each)
            else:
                point = Point(to_datetime(time), *place, list(each.receivers), None, rate, reason)
                current[place] = point, [each]
        yield from current.values()

    def course(self, flight: Flight) -> Course:
        """A flight's good fixes, with the places of its events among them."""
        index = bisect.bisect_left(self.flights, flight.end, key=lambda each: each.end)
        return self._analysis.courses[min(index, len(self.flights) - 1)]

    def predict(
        self, flight: Flight | None = None, expectation: Expectation | None = None
    ) -> Prediction:
        """The landing of one of `flights`, or of the latest. Raises `NoPrediction`."""
        if not self.flights:
            raise NoPrediction("too little data: it has sent no position")
        key = flight or self.flights[-1], expectation or self.expectation
        if key not in self._predictions:
            sites = [site for course in self._analysis.courses for site in course.sites()]
            self._predictions[key] = prediction.predict(self.course(key[0]), key[1], sites)
        return self._predictions[key]
