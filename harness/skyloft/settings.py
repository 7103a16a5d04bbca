"""Which servers and databases to use: the environment first, then what `skyloft up` started."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from skyloft.couch import Couch
from skyloft.couch.client import READ_SECONDS
from skyloft.errors import SkyloftError
from skyloft.state import State


def state_folder(environ: Mapping[str, str] = os.environ) -> Path:
    home = Path(environ.get("SKYLOFT_HOME") or platformdirs.user_data_dir("skyloft"))
    return home.expanduser().absolute()


@dataclass(frozen=True)
class Settings:
    """`Settings.load()` gives what the commands use."""

    home: Path
    couchdb_urls: tuple[str, ...] = field(default=(), repr=False)
    redis_url: str | None = field(default=None, repr=False)
    gateway_url: str | None = None
    tile_url: str | None = field(default=None, repr=False)
    archive_db: str = "habitat"
    channels_db: str = "simplepush"
    tile_file: Path | None = None
    push_url: str | None = None

    @classmethod
    def load(cls, environ: Mapping[str, str] = os.environ) -> "Settings":
        home = state_folder(environ)
        tile_file = environ.get("SKYLOFT_TILE_FILE")
        state = State.load(home)
        urls = tuple(re.split(r"[,\s]+(?=https?://)", environ.get("SKYLOFT_COUCHDB_URL", "")))
        # `skyloft env` exports the first of our own nodes, which then stands for all of them.
        ours = urls in {("",), state.couchdb_urls[:1]}
        return cls(
            home=home,
            couchdb_urls=state.couchdb_urls if ours else urls,
            redis_url=environ.get("SKYLOFT_REDIS_URL") or state.redis_url,
            gateway_url=environ.get("SKYLOFT_GATEWAY_URL", "").rstrip("/") or state.gateway_url,
            tile_url=environ.get("SKYLOFT_TILE_URL") or None,
            archive_db=environ.get("SKYLOFT_ARCHIVE_DB") or cls.archive_db,
            channels_db=environ.get("SKYLOFT_CHANNELS_DB") or cls.channels_db,
            tile_file=Path(tile_file).expanduser().absolute() if tile_file else None,
            push_url=environ.get("SKYLOFT_PUSH_URL", "").rstrip("/") or state.push_url,
        )

    @property
    def alerts_db(self) -> str:
        return f"{self.channels_db}_alerts"

    @property
    def databases(self) -> dict[str, str]:
        """Each database's name on the server, under its name in the source folders."""
        return {
            "habitat": self.archive_db,
            "simplepush": self.channels_db,
            "alerts": self.alerts_db,
        }

    def couch(self, patience: float = READ_SECONDS) -> Couch:
        if not self.couchdb_urls:
            raise SkyloftError("no CouchDB to talk to: run `skyloft up` or set SKYLOFT_COUCHDB_URL")
        return Couch(self.couchdb_urls, patience)

    def environ(self) -> dict[str, str]:
        """The variables that give another process these settings."""
        return {
            "SKYLOFT_HOME": str(self.home),
            "SKYLOFT_COUCHDB_URL": ",".join(self.couchdb_urls),
            "SKYLOFT_REDIS_URL": self.redis_url or "",
            "SKYLOFT_GATEWAY_URL": self.gateway_url or "",
            "SKYLOFT_PUSH_URL": self.push_url or "",
            "SKYLOFT_TILE_URL": self.tile_url or "",
            "SKYLOFT_TILE_FILE": str(self.tile_file or ""),
            "SKYLOFT_ARCHIVE_DB": self.archive_db,
            "SKYLOFT_CHANNELS_DB": self.channels_db,
        }
