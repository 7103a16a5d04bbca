"""What `Configurations` gives back."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Configuration:
    """One of a payload's configurations. `fields` is written as `payload set` takes it."""

    id: str
    name: str
    #: Whether it is one of habitat's documents, and was not made by `payload set`.
    imported: bool
    since: datetime | None
    fields: str
    #: Whether those are all the fields after the payload's name, and any checksum that it names.
    whole: bool
    checksum: str | None


@dataclass
class Report:
    """A payload's configurations, and how its stored sentences fare with them."""

    payload: str
    configurations: list[Configuration]
    #: The latest stored sentence, and either its fields or the reason why it does not parse.
    sentence: str | None = None
    parsed: dict[str, Any] | None = None
    problem: str | None = None
    units: dict[str, str] = field(default_factory=dict)
    #: How many stored sentences failed to parse, and the reason for the latest of them.
    failures: int = 0
    latest_failure: str | None = None
    warnings: list[str] = field(default_factory=list)


class FlightName(NamedTuple):
    """The name of one of habitat's flights. Times are Unix milliseconds."""

    start: int
    end: int
    name: str
