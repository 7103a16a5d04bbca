"""Fresh random flights, in each form that a benchmark needs."""

import binascii
import math
import random
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from skyloft.archive.upload import sentence_id
from skyloft.couch import Json
from skyloft.receivers.record import raw_sentence


@dataclass(frozen=True)
class Sentence:
    raw: str
    heard: datetime
    fields: Json

    @property
    def id(self) -> str:
        return sentence_id(self.raw)

    def entry(self, receiver: int) -> Json:
        """Listeners' clocks differ by a few seconds."""
        created = self.heard + timedelta(seconds=receiver % 5)
        return {"time_created": f"{created:%FT%TZ}", "time_uploaded": f"{created:%FT%TZ}"}

    def message(self, receiver: int) -> Json:
        sender = {"callsign": f"M0X{receiver}", **self.entry(receiver)}
        return {"type": "RECEIVED_TELEM", **sender, "data": {"_raw": self.raw}}

    def upload(self, receiver: int) -> Json:
        """As a live listener sends it, with the time on its clock."""
        entry = self.entry(receiver) | {"time_uploaded": f"{datetime.now(UTC):%FT%TZ}"}
        return {"data": {"_raw": self.raw}, "receivers": {f"M0X{receiver}": entry}}

    def document(self, receivers: int) -> Json:
        """Parsed, since habitat's views show no others."""
        parsed = {
            "time_parsed": f"{self.heard:%FT%TZ}",
            "payload_configuration": self.fields["payload"],
            "configuration_sentence_index": 0,
        }
        stored = {"time_server": f"{self.heard:%FT%TZ}"}
        return {
            "_id": self.id,
            "type": "payload_telemetry",
            "data": {"_raw": self.raw, "_protocol": "UKHAS", "_parsed": parsed, **self.fields},
            "receivers": {f"M0X{n}": self.entry(n) | stored for n in range(receivers)},
        }


def flight(sentences: int, payload: str = "") -> Iterator[Sentence]:
    """A sentence a second, up to a peak somewhere in the middle and down again."""
    payload = payload or f"HAB{secrets.token_hex(3).upper()}"
    launch = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=random.randrange(10**8))
    latitude, longitude = random.uniform(-60, 60), random.uniform(-170, 170)
    burst = random.uniform(0.5, 0.8)
    for count in range(sentences):
        heard, share = launch + timedelta(seconds=count), count / sentences
        fields = {
            "payload": payload,
            "sentence_id": count,
            "time": f"{heard:%T}",
            "latitude": round(latitude + 0.3 * math.sin(5 * share), 5),
            "longitude": round(longitude + 2 * share, 5),
            "altitude": round(
                33_000 * min(share / burst, (1 - share) / (1 - burst)) + random.uniform(0, 9)
            ),
            "satellites": random.randint(4, 12),
            "temperature": round(random.uniform(-50, 20), 1),
        }
        body = ",".join(map(str, fields.values()))
        text = f"$${body}*{binascii.crc_hqx(body.encode(), 0xFFFF):04X}"
        yield Sentence(raw_sentence(text), heard, fields)
