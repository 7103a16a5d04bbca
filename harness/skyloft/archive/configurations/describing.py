"""What a configuration or a flight says, for people to read."""

from datetime import datetime

from skyloft.archive.configurations import syntax
from skyloft.archive.configurations.records import Configuration, FlightName
from skyloft.couch import Json
from skyloft.times import to_milliseconds

#: The protocol of the sentences that `payload set` describes.
NAMED = "named"
#: The protocols that are parsed.
PROTOCOLS = (NAMED, "UKHAS")


def moment(text: str) -> datetime:
    """A time that the validator has passed."""
    return datetime.fromisoformat(text.upper().replace(":60", ":59"))


def milliseconds(text: str) -> int:
    return to_milliseconds(moment(text))


def since(doc: Json) -> int:
    return milliseconds(doc["since"]) if "since" in doc else -1


def in_order(docs: list[Json]) -> list[Json]:
    """Configurations by when they begin, and then by when they were made."""
    return sorted(docs, key=lambda doc: (since(doc), milliseconds(doc["time_created"])))


def sentences(doc: Json, payload: str) -> list[Json]:
    return [sentence for sentence in doc.get("sentences", ()) if sentence["callsign"] == payload]


def _fields(doc: Json, payload: str) -> list[list[Json]]:
    return [s["fields"] for s in sentences(doc, payload) if s["protocol"] in PROTOCOLS]


def configuration(doc: Json, payload: str) -> Configuration:
    first = sentences(doc, payload)[0]
    imported = first["protocol"] != NAMED
    return Configuration(
        doc["_id"],
        doc["name"],
        imported,
        moment(doc["since"]) if "since" in doc else None,
        " or ".join(map(syntax.write, _fields(doc, payload))),
        imported or bool(first.get("whole")),
        first.get("checksum"),
    )


def units(doc: Json, payload: str) -> dict[str, str]:
    """The sensor fields in order, each with its unit or with none."""
    return {
        field["name"]: field.get("unit", "")
        for fields in _fields(doc, payload)
        for field in fields
        if "name" in field
        and field["name"] not in syntax.USUAL
        and field.get("sensor") != "base.constant"
    }


def warnings(doc: Json) -> list[str]:
    """What a stored configuration asks for that is not done."""
    found = []
    for sentence in doc.get("sentences", ()):
        subject = f"the configuration {doc['name']!r} for {sentence['callsign']}"
        stages = (sentence.get("filters", {}).get(stage, ()) for stage in ("intermediate", "post"))
        if any(step["type"] == "hotfix" for stage in stages for step in stage):
            found.append(f"{subject} has hotfix code, which is never run; values may be wrong")
        if sentence["protocol"] not in PROTOCOLS:
            found.append(f"{subject} uses the protocol {sentence['protocol']}, which is not parsed")
    return list(dict.fromkeys(found))


def flight_name(doc: Json) -> FlightName:
    return FlightName(milliseconds(doc["start"]), milliseconds(doc["end"]), doc["name"])
