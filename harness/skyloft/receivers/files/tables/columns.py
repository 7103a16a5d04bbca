"""What a table's columns hold, told from their names."""

import re
from dataclasses import dataclass

_GPS = "(?:gps|gnss|payload|balloon|position|pos|location)?"
_ANGLE = r"(?:gps|in|deg|degrees|dd|decimal|wgs84)*(?P<unit>{}|nmea|ddmm\w*|x?1?e\d)?"
_LENGTH = r"(?:gps|a?msl|asl|abovesealevel|in)*(?P<unit>[kcm]?m|met(?:er|re)s?|ft|feet)?(?:a?msl)?"
_ALTITUDE = "(?:alt|altitude?|altura|height|elevation|elev?|hmsl|h(?:ö|oe)he)"
_CLOCK = "(?:gps|gnss|utc|gmt|local|unix|epoch|iso|rtc|packet)?"
_ROLES = {
    "latitude": f"{_GPS}(?:lat|latitude?|breite|breitengrad){_ANGLE.format('n')}",
    "longitude": f"{_GPS}(?:long?|lng|longitude?|länge|längengrad){_ANGLE.format('[ew]')}",
    "altitude": f"(?:{_GPS}|msl|baro|barometric|pressure){_ALTITUDE}{_LENGTH}",
    "time": f"{_CLOCK}(?:(?:date(?:and)?)?time(?:stamp|ofday)?|utc|gmt|epoch|unix|utime|ts?|clock"
    "|(?:uhr)?zeit|zeitstempel|heure|hora|createdat)(?:in)?"
    "(?P<unit>utc|gmt|z|gps|local|iso|unix|epoch|m?s|sec|seconds|millis|hhmmss|[a-z]{1,3}[sde]t)?",
    "date": f"{_CLOCK}(?:date|datum|fecha)(?P<unit>utc|gmt|local|[dmy]{{6,8}})?",
    "zone": "timezone|tz|zone|utcoffset",
    **{part: f"{_CLOCK}{part}" for part in ("year", "month", "day")},
    "hour": f"{_CLOCK}(?:hours?|hr|hh)",
    "minute": f"{_CLOCK}(?:minutes?|min|mm)",
    "second": f"{_CLOCK}(?:seconds?|sec|ss)",
    "north": "ns|nors|lat(?:itude)?(?:ns|dir|direction|hem|hemisphere|ref)",
    "east": "ew|eorw|(?:long?|lng|longitude)(?:ew|dir|direction|hem|hemisphere|ref)",
    "fix": "(?:gps)?(?:fix|valid|fixvalid|fixquality|fixtype)",
    "payload": "payload(?:callsign|name)?|callsign",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}
_BRACKETS = re.compile(r"\s*[(\[\uff08]([^()\[\]\uff09]*)[)\]\uff09]")

#: The roles that make a table one of positions.
POSITION = ("latitude", "longitude", "altitude")


@dataclass(frozen=True)
class Column:
    """`name` is in lower case, without the unit that was in brackets."""

    index: int
    name: str
    unit: str
    role: str | None

    @classmethod
    def named(cls, index: int, text: str) -> "Column":
        text = text[:200].strip().lstrip("#'").strip()
        unit = next(iter(_BRACKETS.findall(text)), "").strip()
        name = " ".join(_BRACKETS.sub("", text).lower().split())
        letters = re.sub(r"[\W_]", "", name)
        for role, pattern in _PATTERNS.items():
            if match := pattern.fullmatch(letters):
                return cls(index, name, unit or match.groupdict().get("unit") or "", role)
        return cls(index, name, unit, None)

    @property
    def key(self) -> str:
        """Its name as a program would spell it."""
        return self.name.replace(" ", "_")

    @property
    def label(self) -> str:
        """Its name as a sensor field."""
        in_name = self.role and self.name.endswith(self.unit)
        return f"{self.name} ({self.unit})" if self.unit and not in_name else self.name

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        """Of several columns with one role, the lowest in rank is the one to trust."""
        text = f"{self.name} {self.unit.lower()}"
        second_best = re.search("local|rtc|baro|pressure|ele|height", text)
        return bool(second_best), not re.search("gps|gnss|utc|gmt", text), not self.unit
