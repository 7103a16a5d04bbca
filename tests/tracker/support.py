"""Flights to look at, and ways of looking."""

import itertools
import struct
import zlib
from datetime import UTC, datetime, timedelta

from skyloft.flights.simulation import simulate
from tests.support import received

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
FIELD_HOST = "field.test"
CLIPBOARD = ["clipboard-read", "clipboard-write"]


def _chunk(body):
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


# A PNG of one grey pixel.
_PARTS = [b"IHDR" + struct.pack(">IIB4x", 1, 1, 8), b"IDAT" + zlib.compress(b"\0\xcc"), b"IEND"]
PICTURE = b"\x89PNG\r\n\x1a\n" + b"".join(map(_chunk, _PARTS))


def now():
    return datetime.now(UTC).replace(microsecond=0)


def launch(archive, payload, burst, callsign="BASE", interval=60, **options):
    """Store a flight that bursts at this time, as far as it has got.

    Returns its truth, and the messages that are still to come.
    """
    truth = simulate(1, burst_altitude=30_000, interval=interval, **options)
    truth = truth.shifted(round((burst - truth.burst.time).total_seconds()) * 1000)
    messages = [
        received(text, callsign, time_created=f"{time:%FT%TZ}", metadata={"snr": 12.5})
        for time, text in truth.sentences(payload)
    ]
    edge = f"{now() - timedelta(seconds=interval):%FT%TZ}"
    store(archive, *(message for message in messages if message["time_created"] <= edge))
    return truth, [message for message in messages if message["time_created"] > edge]


def store(archive, *messages):
    assert [outcome.reason for outcome in archive.add_many(messages) if not outcome.ok] == []


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def overlapping(page, selector):
    """The pairs of these elements that cover each other."""
    boxes = page.eval_on_selector_all(
        selector, "(all) => all.map((e) => [e.textContent, e.getBoundingClientRect().toJSON()])"
    )
    return [
        (one, other)
        for (one, a), (other, b) in itertools.combinations(boxes, 2)
        if min(a["right"], b["right"]) - max(a["left"], b["left"]) > 1
        and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 1
    ]


def clipboard(page):
    return page.evaluate("() => navigator.clipboard.readText()")


def sign_in(page, name, password):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
