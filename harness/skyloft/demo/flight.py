"""A simulated flight, and the messages that its listeners would send."""

import base64
import binascii
import math
import random
from collections.abc import Iterator
from datetime import datetime, timedelta

from skyloft.couch import Json

PAYLOAD = "SKYLARK"
INTERVAL = 12
_LAUNCH = (52.214, 0.096, 25.0)
_BURST_METRES = 31_500
_METRES_A_DEGREE = 111_000

# Each station's place, and the altitude above which the balloon clears its horizon.
STATIONS = {
    "LAUNCH-SITE": (52.212, 0.091, 0, "RTL-SDR", "Quarter wave"),
    "HILLTOP": (52.02, -0.21, 1_500, "FT-817", "7-element Yagi"),
    "COAST": (52.48, 1.21, 7_000, "Airspy Mini", "Collinear"),
    "SCHOOL": (52.57, 0.18, 3_500, "LoRa gateway", "Ground plane"),
}
CHASE = "CHASE-1"


def _path(rng: random.Random) -> list[tuple[float, float, float]]:
    latitude, longitude, altitude = _LAUNCH
    path = [_LAUNCH]
    rising = True
    while rising or altitude > _LAUNCH[2]:
        rising = rising and altitude < _BURST_METRES
        climb = rng.gauss(5.2, 0.4) if rising else -5 * math.exp(altitude / 14_500)
        jet_stream = 21 * math.exp(-(((altitude - 10_500) / 4_500) ** 2))
        east = 3 + jet_stream - 8 * (altitude > 21_000) + rng.gauss(0, 0.8)
        north = 5 * math.sin(altitude / 5_200) + 1 + rng.gauss(0, 0.8)
        altitude = max(_LAUNCH[2], altitude + climb * INTERVAL)
        latitude += north * INTERVAL / _METRES_A_DEGREE
        longitude += east * INTERVAL / _METRES_A_DEGREE / math.cos(math.radians(latitude))
        path.append((round(latitude, 5), round(longitude, 5), altitude))
    return path


def raw_sentence(fields: str) -> str:
    """A UKHAS sentence with its checksum, in base64."""
    checksum = binascii.crc_hqx(fields.encode(), 0xFFFF)
    return base64.b64encode(f"$${fields}*{checksum:04X}\n".encode()).decode()


def messages(landing: datetime, rng: random.Random) -> Iterator[Json]:
    path = _path(rng)
    launch = landing - timedelta(seconds=INTERVAL * (len(path) - 1))
    for callsign, (latitude, longitude, _, radio, antenna) in STATIONS.items():
        sender = {"callsign": callsign, "time_created": launch}
        place = {"latitude": latitude, "longitude": longitude}
        yield {"type": "LISTENER_INFO", **sender, "data": {"radio": radio, "antenna": antenna}}
        yield {"type": "LISTENER_TELEM", **sender, "data": place}
    for count, (latitude, longitude, height) in enumerate(path):
        time = launch + timedelta(seconds=INTERVAL * count)
        altitude = round(height)
        temperature = round(max(12 - altitude * 0.0063, -56) + max(0, altitude - 20_000) * 0.001, 1)
        battery = round(4.1 - count * 0.0005 + temperature * 0.003, 2)
        fields = (
            f"{time:%H:%M:%S},{latitude:.5f},{longitude:.5f},{altitude},{temperature},{battery}"
        )
        data = {"_raw": raw_sentence(f"{PAYLOAD},{count},{fields}")}
        heard = [
            c for c, station in STATIONS.items() if altitude >= station[2] and rng.random() < 0.9
        ]
        for callsign in [CHASE, *heard]:
            sender = {
                "callsign": callsign,
                "time_created": time + timedelta(seconds=rng.randint(1, 4)),
            }
            tuned = {"frequency": 434_075_000 + rng.randint(-300, 300)}
            yield {"type": "RECEIVED_TELEM", **sender, "data": data, "metadata": tuned}
        parsed = {"_protocol": "UKHAS", "temperature": temperature, "battery": battery}
        yield {"type": "TELEM", "data": data | parsed}
        if count % 50 == 0:
            place = {"latitude": round(latitude - 0.03, 5), "longitude": round(longitude - 0.02, 5)}
            car = {"callsign": CHASE, "time_created": time, "data": place | {"chase": True}}
            yield {"type": "LISTENER_TELEM", **car}
