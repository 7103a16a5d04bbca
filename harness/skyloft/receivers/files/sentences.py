"""Messages for sentences, dated by what the archive's own decoder reads in them."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from skyloft.archive.configurations import Configurations
from skyloft.couch import Json
from skyloft.policy import LIMITS
from skyloft.receivers.files import times
from skyloft.receivers.files.context import Context
from skyloft.receivers.record import raw_sentence


class _Facts(NamedTuple):
    raw: str
    payload: str | None = None
    counter: int | None = None
    milliseconds: float | None = None
    longitude: float | None = None


def heard(
    stamp: times.Written | None, of_day: float | None, longitude: float | None, context: Context
) -> datetime | None:
    """When a line was heard, if its stamp has a date."""
    if not (stamp and stamp.day and (day := context.dates.read(stamp.day))):
        return None
    return context.calendar.heard(stamp.on(day, context.zones.named(stamp.zone)), of_day, longitude)


class Sentences:
    """A batch of sentences, each with the text before it. One request decodes them all."""

    def __init__(self, found: Iterable[tuple[str, str]], context: Context) -> None:
        self._context = context
        self._found = list(found)
        raws = {text: raw_sentence(text) for text, _ in self._found}
        self._facts = {text: _Facts(raw) for text, raw in raws.items()}
        if raws := {text: raw for text, raw in raws.items() if len(raw) <= LIMITS.raw_characters}:
            reply = Configurations(context.database).decode(list(raws.values()))
            columns = (reply[name] for name in ("payloads", "counts", "times", "longitudes"))
            facts = map(_Facts, raws.values(), *columns)
            self._facts.update(zip(raws, facts, strict=True))

    def messages(self, text: str, before: str, callsigns: Iterable[str]) -> list[Json]:
        facts = self._facts[text]
        if facts.milliseconds is None and not self._context.calendar.started:
            self._look_ahead()
        time = self._time(facts, before)
        heard = ({"type": "RECEIVED_TELEM", "callsign": name} for name in callsigns)
        return [message | {"data": {"_raw": facts.raw}} | time for message in heard]

    def _look_ahead(self) -> None:
        """What was sent before the GPS had a fix goes with the first sentence that has one."""
        found, self._found = self._found, []
        for text, before in found:
            if self._facts[text].milliseconds is not None:
                self._time(self._facts[text], before)
                return

    def _time(self, facts: _Facts, before: str) -> Json:
        calendar = self._context.calendar
        of_day = None if facts.milliseconds is None else facts.milliseconds / 1000
        stamp = times.stamp(before) if before else None
        moment = heard(stamp, of_day, facts.longitude, self._context) or calendar.of_sentence(
            of_day, facts.payload or "", facts.counter or 0
        )
        created = moment.isoformat(timespec="seconds").replace("+00:00", "Z")
        # The archive lets any time that is known overrule one that is only assumed.
        mark = {"metadata": {"time_assumed": created}} if calendar.assumed else {}
        return {"time_created": created, **mark}
