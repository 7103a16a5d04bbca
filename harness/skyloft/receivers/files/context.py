"""What an adapter is given, besides the file's lines."""

from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from functools import cache

from skyloft.couch import Database
from skyloft.receivers.files.calendar import Calendar
from skyloft.receivers.files.records import BadFile
from skyloft.receivers.files.times import Dates, Zones


@dataclass(frozen=True)
class Options:
    """What the user says, for files that do not say it themselves."""

    callsign: str | None = None
    day: date | None = None
    payload: str | None = None
    zone: tzinfo | None = None
    altitude_unit: str | None = None
    coordinates: str | None = None


class Context:
    """The state of reading one file. `notify` adds to `notes`, for the user, each thing once."""

    def __init__(
        self, name: str, saved: datetime | None, options: Options, database: Database
    ) -> None:
        self.options = options
        self.database = database
        self.notes: list[str] = []
        self.notify = cache(self.notes.append)
        self.calendar = Calendar(options.day, name, saved, self.notify)
        self.dates = Dates(options.day)
        self.zones = Zones(options.zone, self.notify)

    def receiver(self) -> str:
        """Who heard a file that does not say."""
        if not self.options.callsign:
            raise BadFile("the file does not say who heard this; give it with --callsign")
        return self.options.callsign
