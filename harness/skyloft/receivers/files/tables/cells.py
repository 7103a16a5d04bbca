"""Numbers and angles as they are typed. `comma` says that the table has decimal commas."""

import re
import unicodedata
from typing import NamedTuple

from skyloft.receivers.sondehub import is_number

_MISSING = re.compile(
    r"[\W_]*|[-+]?(?:nan|inf|infinity)|n/?a|null|none|ovf|invalid|no ?fix|#[\w/]+[!?]?", re.I
)
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")
_THOUSANDS = {
    comma: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{marks} '\u2019]\d{{3}})+(?:[{decimal}]\d*)?")
    for comma, marks, decimal in ((False, ",", "."), (True, ".", ","))
}
_HEMISPHERE = re.compile(r"([NSEW]?) *(.*?)[ °]*([NSEW]?)")
_SEXAGESIMAL = re.compile(
    r"([-+]?)(\d{1,3})[°OD: ] *([0-5]?\d(?:[.,]\d+)?)(?:['\u2032\u2019: ] *([0-5]?\d(?:[.,]\d+)?))?"
    r"['\"\u2032\u2019\u201d]*"
)


class Angle(NamedTuple):
    """`in_degrees` is false for a bare number, which the rest of its column has to explain."""

    value: float
    in_degrees: bool = False


def is_missing(text: str) -> bool:
    return bool(_MISSING.fullmatch(text))


def number(text: str, comma: bool = False) -> float | None:
    if comma and "." in text and _THOUSANDS[True].fullmatch(text):
        text = re.sub(r"[^-\d,]", "", text)
    try:
        value = float(text.replace(",", ".") if comma else text)
    except ValueError:
        return _typed(text, comma)
    return value if is_number(value) and "_" not in text else None


def _typed(text: str, comma: bool) -> float | None:
    plain = _plain(text).removeprefix("'")
    if (negative := _NEGATIVE.fullmatch(plain)) and plain[-2:-1].isdigit():
        plain = f"-{negative[1] or negative[2]}"
    if _THOUSANDS[comma].fullmatch(plain):
        plain = re.sub(r"[^-\d,]" if comma else r"[^-\d.]", "", plain)
    elif re.fullmatch(r"[-+]?\d+,\d+", plain):
        plain = plain.replace(",", ".")
    return number(plain, comma) if plain != text and len(text) < 40 else None


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\u2212", "-").replace("\u2013", "-")


def value(text: str, comma: bool = False) -> float | str | None:
    """A sensor's reading: a number if it is one, else its text."""
    if (found := number(text, comma)) is not None:
        return int(found) if found.is_integer() else found
    # Our own export puts a quote before text that a spreadsheet would run.
    return None if is_missing(text) else re.sub("^'(?=[-=+@])", "", text)


def angle(text: str, letters: str, comma: bool = False) -> Angle | None:
    """A latitude or longitude. `letters` are its hemispheres, "NS" or "EW"."""
    # No angle has a mark between its thousands.
    if (bare := number(text.replace(",", "."))) is not None and " " not in text:
        return Angle(bare)
    parts = _HEMISPHERE.fullmatch(_plain(text[:40]).upper())
    if not parts or (letter := parts[1] + parts[3]) not in ("", *letters):
        return None
    if written := _SEXAGESIMAL.fullmatch(parts[2]):
        degrees, minutes, seconds = (float(n.replace(",", ".")) for n in written.groups("0")[1:])
        size = degrees + minutes / 60 + seconds / 3600
        found = Angle(-size if written[1] == "-" else size, True)
    elif (bare := number(parts[2].replace(",", ".")) or number(parts[2], comma)) is not None:
        found = Angle(bare)
    else:
        return None
    return found._replace(value=-abs(found.value)) if letter == letters[1] else found
