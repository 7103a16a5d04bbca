"""Giving dates to records that carry only a time of day."""

import re
import statistics
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from cachetools import LRUCache

from skyloft.receivers.files.counters import Counter
from skyloft.receivers.files.records import BadFile
from skyloft.receivers.files.times import DAY, HOUR

# Horus-GUI names a file for the moment, in UTC, at which it was opened.
_NAMED = re.compile(r"(?:^|[/\\])(\d{8}-\d{6})_[^/\\]*$")
_QUARTER = HOUR // 4
_JUST_NOW = 300
#: Without a fix a GPS may report any time, so it is believed only this near to the last.
BELIEVABLE = 3 * HOUR


def nearest(of_day: float, around: float) -> float:
    """The moment nearest to `around` that has this time of day, in Unix seconds."""
    return round((around - of_day) / DAY) * DAY + of_day


class Calendar:
    """Follows one file's clock across midnights. Times of day are seconds since midnight UTC."""

    def __init__(
        self,
        first_day: date | None,
        name: str,
        saved: datetime | None,
        notify: Callable[[str], None],
    ) -> None:
        """Without `first_day`, the day the file was `saved` is assumed, or today for a pipe."""
        #: Whether the day is only a guess.
        self.assumed = first_day is None
        self._given = first_day
        self.live = self.assumed and saved is None
        self._first_day = first_day or (saved or datetime.now(UTC)).date()
        self._start: float = (self._first_day - date(1970, 1, 1)).days * DAY
        self._recent: deque[float] = deque(maxlen=3)
        self._counters: LRUCache[str, Counter] = LRUCache(100)
        self._ahead: float | None = None
        self._notify = notify
        if self.assumed and (named := _NAMED.search(name)):
            with suppress(ValueError):
                self._know(datetime.strptime(f"{named[1]}Z", "%Y%m%d-%H%M%S%z").timestamp())

    @property
    def started(self) -> bool:
        return bool(self._recent)

    def of_sentence(self, of_day: float | None, payload: str, count: int) -> datetime:
        """When a sentence was sent. One with no time goes with the one before it."""
        if self.assumed:
            self._notify(f"no --date given, so assuming that it starts on {self._first_day}")
        if of_day is not None:
            moment = self._place(of_day, payload, count)
        elif self.live:
            moment = self._recent[-1] if self._recent else time.time()
        else:
            # From noon, any time that a parser finds in it later falls on the same day.
            moment = self._recent[-1] if self._recent else self._start + DAY / 2 - 1
        return datetime.fromtimestamp(moment, UTC)

    def of_record(self, of_day: float, payload: str = "", count: int = 0) -> datetime:
        """When a record was sent. Its day is part of its identity, so that is never guessed."""
        moment = self._place(of_day, payload, count)
        if self.assumed and not (self.live and abs(moment - time.time()) < _JUST_NOW):
            clock = f"{datetime.fromtimestamp(moment, UTC):%T}"
            raise BadFile(
                f"the time {clock} has no date; give the first day with --date YYYY-MM-DD"
            )
        return datetime.fromtimestamp(moment, UTC)

    def without_fix(self, of_day: float) -> datetime | None:
        """When a record with no fix was sent, if its time can be believed."""
        if self.assumed or not self._recent:
            return None
        moment = nearest(of_day, self._recent[-1])
        believable = abs(moment - self._recent[-1]) <= BELIEVABLE
        return datetime.fromtimestamp(moment, UTC) if believable else None

    def heard(self, stamp: datetime, of_day: float | None, longitude: float | None) -> datetime:
        """When a line with this stamp was heard. The GPS time shows a local stamp's zone."""
        if stamp.tzinfo is None:
            stamp = stamp.replace(tzinfo=UTC)
            if of_day is not None:
                self._ahead = self._zone(stamp, of_day, longitude)
            stamp -= timedelta(seconds=self._ahead or 0)
        self._know(stamp.timestamp())
        return stamp

    def _know(self, moment: float) -> None:
        self.assumed = self.live = False
        self._start = moment - DAY
        self._recent.clear()
        self._recent.append(moment)

    def _zone(self, stamp: datetime, of_day: float, longitude: float | None) -> float:
        """How far a clock is ahead of UTC. Zones run from -12 to +14, so some are a day apart."""
        local = stamp.timestamp()
        east = round((local - of_day) % DAY / _QUARTER) * _QUARTER % DAY
        west = east - DAY
        if not 12 * HOUR <= east <= 14 * HOUR:
            return east if east < 12 * HOUR else west
        if self._ahead is not None:
            return east if self._ahead > 0 else west
        days = {(stamp - timedelta(seconds=ahead)).date(): ahead for ahead in (east, west)}
        if self._given in days:
            return days[self._given]
        if longitude is not None and longitude > 0:
            return east
        if west == -10 * HOUR:
            return west
        choices = " or ".join(f"--date {day}" for day in days)
        raise BadFile(
            f"the stamp {stamp:%F %T} may be from either side of the date line; "
            f"give its day in UTC with {choices}"
        )

    def _place(self, of_day: float, payload: str, count: int) -> float:
        # The start of a day that was given, or a day before the last moment that is known.
        moment = self._start + (of_day - self._start) % DAY
        if self._recent:
            # The median shrugs off one garbled time. Once there is one, time mostly runs forwards.
            slack = 6 * HOUR if len(self._recent) == self._recent.maxlen else 12 * HOUR
            earliest = statistics.median_high(self._recent) - slack
            moment = max(moment, earliest + (of_day - earliest) % DAY)
        if self.live and abs((now := nearest(of_day, time.time())) - time.time()) < _JUST_NOW:
            # A time that agrees with the wall clock is from just now, whatever came before.
            moment = max(moment, now) if self._recent else now
        if count:
            moment = self._after_restart(moment, payload, count)
        if self._recent and moment < min(self._recent) - HOUR:
            self._notify(
                "the time goes back by hours, which is taken as the same day; "
                "if it is the next, ingest each day by itself with its own --date"
            )
        self._recent.append(moment)
        return moment

    def _after_restart(self, moment: float, payload: str, count: int) -> float:
        if (counter := self._counters.get(payload)) is None:
            counter = self._counters[payload] = Counter()
        if counter.restarted(moment, count):
            moment += DAY
            self._recent.clear()
        counter.add(moment, count)
        return moment
