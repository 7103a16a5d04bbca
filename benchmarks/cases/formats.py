"""`ingest` of each file format, against a plain log of as many sentences"""

import csv
import io
import json
from collections.abc import Callable, Iterable
from typing import Any

from benchmarks import data
from benchmarks.bench import Bench, command
from benchmarks.data import Sentence
from skyloft.archive.records import sentence_text
from skyloft.couch import Json
from skyloft.testing.scratch import scratch_databases

RECORDS = 1_000
Flight = list[Sentence]


def _lines(records: Iterable[Json]) -> str:
    return "".join(f"{json.dumps(record)}\n" for record in records)


def _table(records: Iterable[Json]) -> str:
    rows, text = list(records), io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _pick(sentence: Sentence, **names: str) -> dict[str, Any]:
    return {theirs: sentence.fields[ours] for theirs, ours in names.items()}


def _plain(s: Sentence) -> Json:
    place = _pick(s, lat="latitude", lon="longitude")
    rest = _pick(s, alt_m="altitude", sats="satellites", temp="temperature")
    return {"time": f"{s.heard:%F %T}", **place, **rest}


def _sondehub(s: Sentence) -> Json:
    place = _pick(s, payload_callsign="payload", lat="latitude", lon="longitude", alt="altitude")
    sensors = _pick(s, frame="sentence_id", sats="satellites", temp="temperature")
    heard = {"uploader_callsign": "M0XYZ", "frequency": 434.2, "snr": 7.5, "raw": s.id.upper()}
    return {"datetime": f"{s.heard:%FT%T.%fZ}", **place, **sensors, **heard}


def _horus_gui(s: Sentence) -> Json:
    names = ("latitude", "longitude", "altitude")
    first = _pick(s, time="time", callsign="payload", **{name: name for name in names})
    rest = _pick(s, satellites="satellites", sequence_number="sentence_id")
    return {**first, "modulation": "Horus Binary v2", "raw": s.id.upper(), **rest, "snr": 7.5}


def _horus_v3(s: Sentence) -> Json:
    named = _pick(s, payloadCallsign="payload", sequenceNumber="sentence_id")
    named |= _pick(s, altitudeMeters="altitude", gnssSatellitesVisible="satellites")
    place = {name: round(s.fields[name] * 1e5) for name in ("latitude", "longitude")}
    return {**named, **place, "timeOfDaySeconds": int(s.heard.timestamp()) % 86_400}


def _chasemapper(s: Sentence) -> Json:
    place = _pick(s, callsign="payload", lat="latitude", lon="longitude", alt="altitude")
    sensors = _pick(s, sats="satellites", temp="temperature")
    return {"log_type": "BALLOON TELEMETRY", "time": s.heard.isoformat(), **place, **sensors}


def _direwolf(s: Sentence) -> Json:
    names = _pick(s, source="payload", heard="payload", name="payload")
    place = _pick(s, latitude="latitude", longitude="longitude", altitude="altitude")
    return {"utime": int(s.heard.timestamp()), **names, **place, "speed": 10.0, "course": 90.0}


def _minutes(angle: float, digits: int, letters: str) -> str:
    degrees, hundredths = divmod(int(abs(angle) * 6000), 6000)
    return f"{degrees:0{digits}}{hundredths / 100:05.2f}{letters[angle < 0]}"


def _aprs(s: Sentence) -> str:
    place = f"{_minutes(s.fields['latitude'], 2, 'NS')}/{_minutes(s.fields['longitude'], 3, 'EW')}"
    body = f"/{s.heard:%H%M%S}h{place}O090/010/A={round(s.fields['altitude'] / 0.3048):06}"
    return f"{s.heard:%F %T} UTC: {s.fields['payload']}>APRS,WIDE2-1,qAR,M0XYZ:{body}\n"


def _log(flight: Flight) -> str:
    return "".join(f"{sentence_text({'_raw': s.raw}).strip()}\n" for s in flight)


FORMATS: dict[str, Callable[[Flight], str]] = {
    "A plain table": lambda flight: _table(map(_plain, flight)),
    "SondeHub's CSV": lambda flight: _table(map(_sondehub, flight)),
    "SondeHub's JSON": lambda flight: json.dumps(list(map(_sondehub, flight))),
    "Its dashboard's CSV": lambda f: _table({"_source": json.dumps(_sondehub(s))} for s in f),
    "Horus Binary v3 lines": lambda flight: _lines(map(_horus_v3, flight)),
    "Horus-GUI's CSV": lambda flight: _table(map(_horus_gui, flight)),
    "Horus-GUI's JSON": lambda flight: _lines(map(_horus_gui, flight)),
    "chasemapper's log": lambda flight: _lines(map(_chasemapper, flight)),
    "An APRS log": lambda flight: "".join(map(_aprs, flight)),
    "Dire Wolf's CSV": lambda flight: _table(map(_direwolf, flight)),
}


def _ingest(bench: Bench, write: Callable[[Flight], str], records: int) -> tuple[float, float]:
    """Records a second into an empty archive, start-up included, and peak memory."""
    flight = list(data.flight(records))
    with scratch_databases(bench.servers) as settings:
        file = settings.home / "flight.txt"
        file.write_text(write(flight))
        options = ["--callsign", "M0XYZ", "--date", f"{flight[0].heard:%F}"]
        options += ["--payload", flight[0].fields["payload"]]
        elapsed, memory = command(settings, "ingest", file, *options)
    return records / elapsed, memory


def run(bench: Bench) -> None:
    records = RECORDS * bench.scale
    plain, memory = _ingest(bench, _log, records)
    bench.report(f"A plain log, {records:,} sentences", plain, f"/s, in {memory:.0f} MB")
    for name, write in FORMATS.items():
        rate, memory = _ingest(bench, write, records)
        unit = f"/s, {rate / plain:.0%} of the log's, in {memory:.0f} MB"
        bench.report(f"{name}, {records:,} records", rate, unit, "70%")
