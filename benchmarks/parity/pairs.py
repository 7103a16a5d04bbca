"""Random pairs of a configuration and a sentence, good and bad.

Where a pair could meet one of habitat's known bugs, it has a twin that means the same and avoids
the bug. Our result for the pair then has to be habitat's for the twin.
"""

import base64
import binascii
import functools
import itertools
import operator
import re
from dataclasses import dataclass, field
from random import Random

from skyloft.couch import Json

CHECKSUMS = ("xor", "crc16-ccitt", "fletcher-16", "fletcher-16-256", "none")
_INTEGERS = ("", " 7", "7 ", "+12", "-0", "007", "1.0", "1_0", "0x1F", "ff", "1e3", "-", "0b11")
_FLOATS = ("", ".5", "5.", "1e3", "-1.5E-2", " 2.5 ", "nan", "inf", "1e999", ".", "1.2.3", "0x10")
_TIMES = ("24:00:00", "12:60:00", "23:59:60", "1:2:99", "12:00:00.5", "", "!!:!!:!!", "1200:00")


def checksum(kind: str, body: str) -> str:
    data = body.encode()
    if kind == "none":
        return ""
    if kind == "xor":
        return f"*{functools.reduce(operator.xor, data):02X}"
    if kind == "crc16-ccitt":
        return f"*{binascii.crc_hqx(data, 0xFFFF):04X}"
    modulus = 255 if kind == "fletcher-16" else 256
    return f"*{sum(data) % modulus:02X}{sum(itertools.accumulate(data)) % modulus:02X}"


@dataclass
class Side:
    """A pair, or its twin, while it is put together."""

    fields: list[Json] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    intermediate: list[Json] = field(default_factory=list)
    post: list[Json] = field(default_factory=list)
    text: str = ""

    def pair(self, payload: str, kind: str) -> tuple[Json, str]:
        filters = {"intermediate": self.intermediate, "post": self.post}
        sentence = {"protocol": "UKHAS", "callsign": payload, "checksum": kind}
        configuration = {
            "_id": payload,
            "type": "payload_configuration",
            "name": payload,
            "time_created": "2020-01-01T00:00:00Z",
            "sentences": [sentence | {"fields": self.fields, "filters": filters}],
        }
        return configuration, base64.b64encode(self.text.encode()).decode()


def _filter(name: str, **options: object) -> Json:
    return {"type": "normal", "filter": f"common.{name}", **options}


class Case:
    """`pair` and `twin` are each a configuration and a sentence in base64."""

    def __init__(self, number: int) -> None:
        self.bugs: set[str] = set()
        self._random = Random(number)
        self._own, self._twin = Side(), Side()
        payload = f"{self._random.choice(('KITE', 'a-b', 'M0/X_'))}{number}"
        kind = self._random.choice(CHECKSUMS)
        self._usual_fields()
        for place in range(self._random.randrange(5)):
            self._sensor(f"sensor{place}")
        self._post_filters()
        self._sentence(payload, kind)
        self.pair, self.twin = self._own.pair(payload, kind), self._twin.pair(payload, kind)

    def _sometimes(self, share: float) -> bool:
        return self._random.random() < share

    def _options(self, **choices: tuple[object, ...]) -> Json:
        return {k: self._random.choice(v) for k, v in choices.items() if self._sometimes(0.4)}

    def _add(self, name: str, sensor: str, text: str, twin: str = "", **options: object) -> None:
        for side, written in ((self._own, text), (self._twin, twin or text)):
            side.fields.append({"name": name, "sensor": sensor, **options})
            side.texts.append(written)

    def _usual_fields(self) -> None:
        self._add("sentence_id", "base.ascii_int", str(self._random.randrange(10_000)))
        self._time()
        minutes, padded = self._sometimes(0.4), self._sometimes(0.1)
        nowhere = self._sometimes(0.05)
        for name, limit in (("latitude", 92), ("longitude", 183)):
            self._coordinate(name, 0 if nowhere else limit, minutes, 5 if padded else 0)
        if padded:
            self._own.post.append(_filter("zero_pad_coordinates"))
            self.bugs.add("zero_pad_coordinates works on the float")
        sensor = "base.string" if self._sometimes(0.02) else "base.ascii_int"
        self._add("altitude", sensor, str(self._random.randrange(-50, 40_000)))

    def _time(self) -> None:
        parts = [f"{self._random.randrange(limit):02}" for limit in (24, 60, 60)]
        text = self._random.choice((":", ":", "")).join(parts[: self._random.choice((3, 3, 2))])
        if self._sometimes(0.01):
            self.bugs.add("second 61 passes")
            self._add("time", "stdtelem.time", "12:00:61", "12:00:62")
        else:
            bad = self._sometimes(0.04)
            self._add("time", "stdtelem.time", self._random.choice(_TIMES) if bad else text)

    def _coordinate(self, name: str, limit: int, minutes: bool, width: int) -> None:
        random = self._random
        sign = random.choice(("", "", "-", "+"))
        degrees = random.choice((0, random.randint(0, limit), random.randint(0, limit)))
        digits = "".join(random.choices("0123456789" if limit else "0", k=random.randint(1, 6)))
        whole = twin = str(degrees)
        if minutes:
            whole = twin = f"{degrees:02}{random.randrange(62) if limit else 0:02}"
            if self._sometimes(0.15):
                self.bugs.add("unpadded minutes fail")
                whole = str(int(whole))
        text, twin = f"{sign}{whole}.{digits}", f"{sign}{twin}.{digits:0>{width or 1}}"
        if self._sometimes(0.01):
            text = twin = random.choice(("", "N", "1.2.3", "nan"))
        format = random.choice(("ddmm.mm", "dddmm.mmmm") if minutes else ("dd.dddd", "d.d"))
        self._add(name, "stdtelem.coordinate", text, twin, format=format)

    def _sensor(self, name: str) -> None:
        random, odd = self._random, self._sometimes(0.2)
        match random.randrange(7):
            case 0 | 1 | 2:
                text = random.choice(_INTEGERS) if odd else str(random.randint(-500, 20_000))
                options = self._options(optional=(True, False), base=(10, 10, 16, 16, 16, 8, 2))
                self._add(name, "base.ascii_int", text, **options)
            case 3 | 4:
                usual = f"{random.uniform(-99, 1100):.{random.randrange(4)}f}"
                text = random.choice(_FLOATS) if odd else usual
                self._add(name, "base.ascii_float", text, **self._options(optional=(True, False)))
            case 5:
                text = "".join(random.choices('aZ 019.-*$"\\/<', k=random.randrange(5)))
                self._add(name, "base.string", text)
            case _:
                text = random.choice(("", "OK"))
                options = {"expect": "OK"} if bool(text) != odd else {}
                self._add(name, "base.constant", text, **options)

    def _post_filters(self) -> None:
        for _ in range(self._random.choice((0, 1, 1, 2, 3))):
            step = self._post_filter()
            self._own.post.append(step)
            self._twin.post.append(step)
        if self._sometimes(0.15):
            sensor = self._random.choice(("base.string", "base.ascii_int"))
            self._add("mode", sensor, self._random.choice("0123"))
            step = _filter("simple_map", source="mode", map={"0": "off", "1": 1.5, "2": None})
            if sensor == "base.ascii_int" and self._own.texts[-1] != "3":
                self.bugs.add("simple_map never matches a number")
                self._twin.fields[-1]["sensor"] = "base.string"
            self._own.post.append(step)
            self._twin.post.append(step)

    def _post_filter(self) -> Json:
        random = self._random
        source = random.choice(("sensor0", "sensor1", "altitude", "missing"))
        destination = self._options(destination=("result", "sensor2", "payload", "_hidden"))
        match random.randrange(10):
            case 0:
                return _filter(random.choice(("invalid_always", "unknown")))
            case 1:
                return _filter("invalid_location_zero")
            case 2:
                ok = random.sample([0, 7, "7", "", 12, None], 3)
                return _filter("invalid_gps_lock", ok=ok, **self._options(source=(source,)))
            case 3:
                return _filter("simple_map", source=source, map={"": "-", "a": 1}, **destination)
            case _:
                factor = random.choice((0.001, 0.1, 2, -1, 1 / 3, 0.5, "0.01", 0))
                options = self._options(offset=(-273.15, 0.5, 100), round=(1, 2, 3, 5, 9))
                options |= destination
                return _filter("numeric_scale", source=source, factor=factor, **options)

    def _sentence(self, payload: str, kind: str) -> None:
        extra = ["1"] * self._sometimes(0.02)
        body, twin = (",".join([payload, *side.texts, *extra]) for side in (self._own, self._twin))
        if self._sometimes(0.2):
            body, twin = self._needing_filter(body, twin, kind)
        form = self._random.choice(["right"] * 30 + ["lower", "lower", "wrong", "missing", "other"])
        for side, text in ((self._own, body), (self._twin, twin)):
            sums = {
                "right": checksum(kind, text),
                "lower": checksum(kind, text).lower(),
                "wrong": checksum(kind, text + "!"),
                "missing": "",
                "other": checksum("crc16-ccitt" if kind == "xor" else "xor", text),
            }
            side.text = f"$${text}{sums[form]}\n"
        if self._sometimes(0.1):
            self.bugs.add("only $$ and one LF pass")
            start, end = self._random.choice((("", "\r\n"), ("", "\n\n"), ("", ""), ("$", "\n")))
            self._own.text = f"{start}{self._own.text[:-1]}{end}"

    def _needing_filter(self, body: str, twin: str, kind: str) -> tuple[str, str]:
        """Spoils both bodies in a way that an intermediate filter mends."""
        name = self._random.choice(("semicolons_to_commas", "zero_pad_times"))

        def spoil(text: str) -> str:
            if name == "zero_pad_times":
                return re.sub(r"\b0(?=\d:)|(?<=:)0(?=\d)", "", text)
            start, _, rest = text.partition(",")
            return f"{start},{rest.replace(',', ';')}"

        step = _filter(name, checksum=kind) if self._sometimes(0.9) else _filter(name)
        self._own.intermediate.append(step)
        if step.get("checksum") == "fletcher-16-256":
            # The twin does without the filter, so it gets a last field that no filter would touch.
            for side in (self._own, self._twin):
                side.fields.append({"name": "last", "sensor": "base.ascii_int"})
            body, twin = f"{body},1", f"{twin},1"
            self.bugs.add("intermediate filters fail with fletcher-16-256")
            return spoil(body), twin
        self._twin.intermediate.append(step)
        return spoil(body), spoil(twin)
