"""Giving dates to sentences that carry only a time of day.

Only the day matters here. The track view reads each sentence's exact time for itself.
"""

import re
import statistics
from collections import deque
from collections.abc import Callable
from datetime import UTC, date, datetime

from cachetools import FIFOCache

from skyloft.couch import Json

HOUR = 3600
DAY = 24 * HOUR

# A time counts only if a position follows it, since a GPS with no fix may report any time.
_GPS_TIME = re.compile(
    r", *(?:([01]?\d|2[0-3]):([0-5]?\d)(?::([0-5]?\d))?|([01]\d|2[0-3])([0-5]\d)([0-5]\d))"
    r"(?:\.\d+)?, *(?![-+]?[0.]+, *[-+]?[0.]+,)[-+]?\d{1,4}(?:\.\d*)?, *[-+]?\d+[.,]"
)
_STAMP = re.compile(r"(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,]\d+)?([-+]\d\d:?\d\d)?")


class Calendar:
    """Follows one file's clock across midnights."""

    def __init__(
        self, first_day: date | None, saved: datetime | None, notify: Callable[[str], None]
    ) -> None:
        """Without `first_day`, the day the file was `saved` is assumed, or today for a pipe."""
        self._assumed = first_day is None
        self._announced = False
        self._live = self._assumed and saved is None
        self._first_day = first_day or (saved or datetime.now(UTC)).date()
        self._start = (self._first_day - date(1970, 1, 1)).days * DAY
        self._recent: deque[int] = deque(maxlen=3)
        self._first: FIFOCache[int, Json] = FIFOCache(20_000)
        self._notify = notify

    def time_of(self, sentence: str, stamp: str = "") -> Json:
        """A message's fields for when a sentence was heard. A full date in `stamp` is believed."""
        # A sentence that is sent again and again keeps its first time, or each run would change it.
        return self._first.setdefault(hash(sentence), self._read(sentence, stamp))

    def _read(self, sentence: str, stamp: str) -> Json:
        if written := _STAMP.search(stamp):
            return {"time_created": "{}-{}-{}T{}{}".format(*written.groups("Z"))}
        if self._assumed and not self._announced:
            self._announced = True
            self._notify(f"no --date given, so assuming that it starts on {self._first_day}")
        if gps := _GPS_TIME.search(sentence, 0, 200):
            hour, minute, second = (int(gps[i] or gps[i + 3] or 0) for i in (1, 2, 3))
            self._recent.append(self._place(hour * HOUR + minute * 60 + second))
        moment = self._recent[-1] if self._recent else self._start
        time = f"{datetime.fromtimestamp(moment, UTC).isoformat()[:19]}Z"
        # The archive lets any time that is known overrule one that is only assumed.
        return {"time_created": time} | (
            {"metadata": {"time_assumed": time}} if self._assumed else {}
        )

    def _place(self, of_day: int) -> int:
        moment = self._start + of_day
        if self._recent:
            # The median shrugs off one garbled time. Once there is one, time mostly runs forwards.
            slack = 6 * HOUR if len(self._recent) == self._recent.maxlen else 12 * HOUR
            earliest = statistics.median_high(self._recent) - slack
            moment = max(moment, earliest + (of_day - earliest) % DAY)
        if self._live:
            # A sentence that agrees with the wall clock was sent just now, whatever came before.
            earliest = int(datetime.now(UTC).timestamp()) - 300
            if (age := (of_day - earliest) % DAY) < 600:
                return max(moment, earliest + age) if self._recent else earliest + age
        return moment
