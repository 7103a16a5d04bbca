"""What an alert says."""

from urllib.parse import urlencode

from skyloft.alerts.events import Event, Kind
from skyloft.couch import Json
from skyloft.flights.history import History
from skyloft.flights.records import NoPrediction, Phase, Place, Prediction
from skyloft.text import printable

# When the event itself was heard, and when only what came after it was.
_HEADLINES = {
    Kind.LIFT_OFF: ("lift-off", "in the air, lift-off not heard"),
    Kind.BURST: ("burst", "coming down, burst not heard"),
    Kind.LANDING: ("landed", "landed"),
    Kind.LOST: ("signal lost", "signal lost"),
}
_NAME_CHARACTERS = 100


def describe(event: Event, history: History) -> Json:
    """A `title`, a `text`, and the `page` of the tracker that shows the flight."""
    flight, place = event.flight, event.place
    name = f"{flight.payload} ({flight.name})" if flight.name else flight.payload
    title = f"{printable(name)[:_NAME_CHARACTERS]}: {_HEADLINES[event.kind][not event.heard]}"
    at = "At" if event.heard and event.kind is not Kind.LOST else "Last position at"
    height = "" if place.altitude is None else f", altitude {place.altitude:.0f} m"
    lines = [f"{at} {place.time:%H:%M:%S} UTC on {place.time:%Y-%m-%d}: {_where(place)}{height}."]
    if flight.phase is not Phase.LANDED:
        lines.append(_outlook(event, history))
    page = urlencode({"payload": flight.payload, "flight": flight.address})
    return {"title": title, "text": "\n".join(lines), "page": f"/?{page}"}


def _outlook(event: Event, history: History) -> str:
    try:
        landing = history.predict(event.flight)
    except NoPrediction as reason:
        return f"No predicted landing: {reason}."
    return (
        f"Predicted landing at {landing.time:%H:%M} UTC: {_where(landing)}, "
        f"likely within {landing.radius / 1000:.1f} km."
    )


def _where(place: Place | Prediction) -> str:
    return f"{place.latitude:.5f}, {place.longitude:.5f}"
