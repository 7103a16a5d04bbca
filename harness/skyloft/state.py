"""What `skyloft up` remembers in the state folder: ports, options and generated passwords."""

import configparser
import json
import os
import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from skyloft.errors import SkyloftError

FILE = "state.json"
SPARE = "state.spare.json"
LOOPBACK = "127.0.0.1"


class DamagedState(SkyloftError):
    def __init__(self, home: Path) -> None:
        fault = "damaged" if (home / FILE).exists() else "missing"
        super().__init__(
            f"{home / FILE} is {fault}. The data does not depend on it: add --recover to your "
            "`skyloft up` command to make a new one, or put back a copy"
        )


def new_secret() -> str:
    """A password that needs no quoting in a URL, a shell or an ini file."""
    return secrets.token_hex(16)


def write_private(path: Path, text: str) -> None:
    """Replace a file, in one step, with one that only this user can read."""
    content = os.fsencode(text)
    if path.is_file() and path.read_bytes() == content:
        return
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def http_url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def local_address(host: str) -> str:
    """Where this machine reaches a server that listens on `host`."""
    return {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)


@dataclass
class State:
    """The contents of `state.json`, of which a spare copy is kept."""

    id: str = field(default_factory=lambda: secrets.token_hex(4))
    backend: str = ""
    nodes: int = 1
    gateway_host: str = LOOPBACK
    public: bool = False
    ports: dict[str, int] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, home: Path, *, spare: bool = True) -> "State":
        """The saved state, or a new one if `home` has never had any."""
        if not any((home / name).exists() for name in (FILE, SPARE, "couchdb/data")):
            return cls()
        for name in (FILE, SPARE) if spare else (FILE,):
            with suppress(FileNotFoundError, ValueError, TypeError, KeyError):
                return cls._parse((home / name).read_bytes())
        raise DamagedState(home)

    @classmethod
    def salvage(cls, home: Path) -> "State":
        """The saved state or its spare, or else one with new passwords that opens the same data."""
        with suppress(DamagedState):
            return cls.load(home)
        state = cls(nodes=max(1, len(list(home.glob("couchdb*/data")))))
        ini = configparser.ConfigParser(interpolation=None)
        with suppress(configparser.Error, ValueError):
            ini.read(home / "couchdb" / "couchdb.ini", encoding="utf-8")
            # Backups and replications know the server by its uuid.
            state.secrets["uuid"], state.backend = ini.get("couchdb", "uuid"), "conda"
        return state

    @classmethod
    def _parse(cls, text: bytes) -> "State":
        saved, blank = json.loads(text), asdict(cls())
        state = cls(**{name: saved[name] for name in blank})
        if not (
            all(type(saved[name]) is type(value) for name, value in blank.items())
            and state.nodes > 0
            and all(type(port) is int and 0 < port < 65536 for port in state.ports.values())
            and all(type(secret) is str for secret in state.secrets.values())
            and state.ports.keys() & {"couchdb", "redis"} <= state.secrets.keys()
        ):
            raise ValueError
        return state

    def save(self, home: Path) -> None:
        for name in (FILE, SPARE):
            write_private(home / name, json.dumps(asdict(self), indent=2))

    def secret(self, name: str) -> str:
        """The password called `name`, made on first use."""
        return self.secrets.setdefault(name, new_secret())

    @property
    def node_names(self) -> list[str]:
        """The CouchDB nodes, as they are called in `ports` and in the state folder."""
        return ["couchdb", *(f"couchdb{number}" for number in range(2, self.nodes + 1))]

    @property
    def couchdb_urls(self) -> tuple[str, ...]:
        return tuple(
            f"http://admin:{self.secret('couchdb')}@{LOOPBACK}:{self.ports[name]}"
            for name in self.node_names
            if name in self.ports
        )

    @property
    def redis_url(self) -> str | None:
        port = self.ports.get("redis")
        return f"redis://default:{self.secret('redis')}@{LOOPBACK}:{port}/0" if port else None

    @property
    def gateway_url(self) -> str | None:
        port = self.ports.get("gateway")
        return http_url(local_address(self.gateway_host), port) if port else None

    @property
    def push_url(self) -> str | None:
        port = self.ports.get("push")
        return http_url(LOOPBACK, port) if port else None
