"""Asking the archive's views. Their keys start with a name, and go on with a time."""

from skyloft.couch import Database, Json

READINGS = "archive/readings"
POSITIONS = "archive/listener_positions"
#: Before and after every time that a sentence can have.
EVER = 2**53 - 1


def stretch(name: str, since: int = -EVER, until: int = EVER) -> Json:
    """The query for a payload's or a listener's rows. Both ends are included."""
    return {"startkey": [name, since], "endkey": [name, until, EVER]}


def latest(query: Json, limit: int = 1) -> Json:
    """The query for the last of another's rows, the latest first."""
    backwards = {"startkey": query["endkey"], "endkey": query["startkey"], "descending": True}
    return backwards | {"limit": limit, "reduce": False}


def counts(database: Database, view: str = READINGS) -> dict[str, int]:
    """How many rows each name has, hidden or not, in the view's order."""
    return {row["key"][0]: row["value"] for row in database.rows(view, group_level=1)}
