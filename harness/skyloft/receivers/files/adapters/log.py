"""Receiver logs: sentences among time stamps and radio noise, and Horus Binary v3's JSON lines."""

import re
from collections.abc import Iterator
from functools import partial

from skyloft.receivers.files import json_values
from skyloft.receivers.files.adapters import horus
from skyloft.receivers.files.context import Context
from skyloft.receivers.files.lines import Lines, batches
from skyloft.receivers.files.records import BadFile, Found, Records, each
from skyloft.receivers.files.sentences import Sentences

_NAME = r"[^$,\s][^$,\n]{0,99},"
_HEX = "[0-9A-Fa-f]"
# Some payloads print their checksum without its leading zeros.
_CHECKSUM = rf"\*(?:{_HEX}{{4}}|{_HEX}{{3}}(?![^\s$])|{_HEX}{{2}}|{_HEX}(?![^\s$]))"
# From `$$NAME,` to the checksum, or else to the next sentence or the end of the line. A sentence
# that lost a `$`, or was relayed with `%` in its place, is told from NMEA by its longer checksum.
_SENTENCE = re.compile(
    rf"\$\${_NAME}.*?(?:{_CHECKSUM}|(?=\$\$)|$)|\${_NAME}[^$*\n]*\*{_HEX}{{4}}"
    rf"|(?<=%)\${_NAME}[^$*\n]*{_CHECKSUM}"
)
_V3 = '"payloadCallsign"'
MARK = re.compile(rf"{_V3}\s*:|{_SENTENCE.pattern}")

#: A line's text, and the sentences in it, each with the line's stamp.
_Line = tuple[str, list[tuple[str, str]]]


def read(lines: Lines, context: Context) -> Records:
    if not context.options.callsign:
        raise BadFile("this is a receiver log; say who heard it with --callsign")
    for batch in batches(lines):
        found = [(number, (line, _sentences(line))) for number, line in batch if line.strip()]
        sentences = Sentences((pair for _, (_, pairs) in found for pair in pairs), context)
        yield from each(found, partial(_messages, sentences, context))


def _sentences(line: str) -> list[tuple[str, str]]:
    matches = list(_SENTENCE.finditer(line))
    return [(match[0], line[: min(matches[0].start(), 200)]) for match in matches]


def _messages(sentences: Sentences, context: Context, line: _Line) -> Iterator[Found]:
    text, found = line
    for sentence, before in found:
        yield from sentences.messages(sentence, before, [context.receiver()])
    if _V3 in text:
        start = max(text.rfind("{", 0, text.index(_V3)), 0) if text[0] != "{" else 0
        packet = json_values.parse(text[start : text.rfind("}") + 1])
        yield horus.v3(packet, text[: min(start, 200)], context)
    elif not found:
        yield None
