"""Turning the times in a table's rows into moments."""

import itertools
from contextlib import suppress
from datetime import UTC, datetime

from skyloft.receivers.files import times
from skyloft.receivers.files.calendar import BELIEVABLE, nearest
from skyloft.receivers.files.context import Context
from skyloft.receivers.files.records import BadFile, at_line
from skyloft.receivers.files.times import DAY, HOUR, Written
from skyloft.receivers.sondehub import BadRecord


class Moments:
    """`sample` is the lines and times of rows with a fix. `hint` is the date column's unit."""

    def __init__(self, sample: list[tuple[int, Written]], hint: str, context: Context) -> None:
        self._context = context
        steps = [(b.of_day - a.of_day) % DAY for (_, a), (_, b) in itertools.pairwise(sample)]
        self.newest_first = sum(step > DAY * 0.75 for step in steps) * 2 > sum(map(bool, steps))
        # The last fix by the table's own clock, and whether a row with no date goes by that.
        self._previous: float | None = None
        self._follows = self.newest_first
        self._last: datetime | None = None
        self._settle_order([written for _, written in sample], hint)
        dated = [(number, written.day) for number, written in sample if written.day]
        if dated and not any(times.readings(day) for _, day in dated):
            raise BadFile(f"line {dated[0][0]}: {_no_date(dated[0][1])}")
        for number, written in sample:
            with at_line(number):
                context.zones.needed(written.zone)
                if len(set(times.readings(written.day).values())) > 1:
                    with suppress(BadRecord):
                        context.dates.read(written.day)
        if sample and not sample[0][1].day:
            with at_line(sample[0][0]):
                self._start([written.of_day for _, written in sample])
        self._last = next(filter(None, (self._guess(written) for _, written in sample)), None)

    def of_fix(self, written: Written, payload: str, count: int) -> datetime:
        if written.day:
            if not (day := self._context.dates.read(written.day)):
                raise BadRecord(_no_date(written.day))
            self._previous, self._follows = written.on(day, UTC).timestamp(), True
        elif self._previous and self._follows:
            self._previous = nearest(written.of_day, self._previous)
        else:
            placed = self._context.calendar.of_record(written.of_day, payload, count)
            self._previous = placed.timestamp()
        self._last = self._local(self._previous, written)
        return self._last

    def without_fix(self, written: Written) -> datetime | None:
        moment = self._guess(written)
        if not moment or (self._last and abs(moment - self._last).total_seconds() > BELIEVABLE):
            return None
        self._last = moment
        return moment

    def _guess(self, written: Written) -> datetime | None:
        """The moment, leaving the calendar as it is."""
        if not written.day:
            around = self._previous
            return self._local(nearest(written.of_day, around), written) if around else None
        days = times.readings(written.day)
        day = next(
            (days[order] for order in sorted(self._context.dates.orders & days.keys())), None
        )
        return written.on(day, self._context.zones.needed(written.zone)) if day else None

    def _local(self, moment: float, written: Written) -> datetime:
        zone = self._context.zones.needed(written.zone)
        return datetime.fromtimestamp(moment, UTC).replace(tzinfo=zone)

    def _start(self, of_day: list[float]) -> None:
        """Place the first row, which in a table that runs backwards is the last in time."""
        moment = self._context.calendar.of_record(of_day[-self.newest_first]).timestamp()
        for earlier in reversed(of_day) if self.newest_first else ():
            moment = nearest(earlier, moment)
        self._previous = moment

    def _settle_order(self, sample: list[Written], hint: str) -> None:
        """Use all that shows whether the day or the month is first."""
        dates = self._context.dates
        for written in sample:
            dates.learn(written.day)
        declared = "".join(dict.fromkeys(letter for letter in hint.lower() if letter in "dmy"))
        dates.orders = dates.orders & {declared} or dates.orders
        # In a flight that passes midnight, the wrong order makes a month go by.
        unbroken = {order for order in dates.orders if _longest_gap(sample, order) < 6 * HOUR}
        dates.orders = dates.orders & unbroken or dates.orders


def _no_date(text: str) -> str:
    return f"{text[:40]!r} is not a date from 1990 to today"


def _longest_gap(sample: list[Written], order: str) -> float:
    days = ((times.readings(written.day).get(order), written.of_day) for written in sample)
    moments = [day.toordinal() * DAY + of_day for day, of_day in days if day]
    return max((abs(b - a) for a, b in itertools.pairwise(moments)), default=0)
