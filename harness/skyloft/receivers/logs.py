"""Receiver logs: sentences among time stamps and radio noise."""

import base64
import re
from collections.abc import Iterator

from skyloft.couch import Json
from skyloft.errors import SkyloftError
from skyloft.receivers.calendar import Calendar
from skyloft.receivers.records import Lines, Record

# From `$$NAME,` to the checksum, or else to the next sentence or the end of the line.
SENTENCE = re.compile(
    r"\$\$[^$,\s][^$,\n]{0,99},.*?(?:\*(?:[0-9A-Fa-f]{4}|[0-9A-Fa-f]{2})|(?=\$\$)|$)"
)


def reception(sentence: str, callsign: str, time: Json) -> Json:
    """The message for a sentence. It gets the LF that live uploaders send, to merge with theirs."""
    raw = base64.b64encode(f"{sentence}\n".encode(errors="surrogateescape")).decode()
    return {"type": "RECEIVED_TELEM", "callsign": callsign, "data": {"_raw": raw}, **time}


def read(lines: Lines, callsign: str | None, calendar: Calendar) -> Iterator[Record]:
    if not callsign:
        raise SkyloftError("this is a receiver log; say who heard it with --callsign")
    for number, line in lines:
        matches = list(SENTENCE.finditer(line))
        if not matches and line.strip():
            yield number, None
        for match in matches:
            time = calendar.time_of(match[0], line[: matches[0].start()][:200])
            yield number, reception(match[0], callsign, time)
