"""What `skyloft up` remembers in the state folder: ports and generated passwords."""

import json
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path

from skyloft.errors import SkyloftError

FILE = "state.json"


def new_secret() -> str:
    """A password that needs no quoting in a URL, a shell or an ini file."""
    return secrets.token_hex(16)


def write_private(path: Path, text: str) -> None:
    """Replace a file, in one step, with one that only this user can read."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    draft.touch(mode=0o600)
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


@dataclass
class State:
    """The contents of `state.json`."""

    id: str = field(default_factory=lambda: secrets.token_hex(4))
    backend: str = ""
    nodes: int = 1
    gateway_host: str = "127.0.0.1"
    public: bool = False
    #: A hash of how each service was started, to tell when it has to be restarted.
    services: dict[str, str] = field(default_factory=dict)
    ports: dict[str, int] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, home: Path) -> "State":
        """The saved state, or a new one if `home` has none."""
        try:
            return cls(**json.loads((home / FILE).read_bytes()))
        except FileNotFoundError:
            return cls()
        except (ValueError, TypeError) as error:
            raise SkyloftError(f"{home / FILE} is damaged; restore it from a copy") from error

    def save(self, home: Path) -> None:
        write_private(home / FILE, json.dumps(asdict(self), indent=2))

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
            f"http://admin:{self.secret('couchdb')}@127.0.0.1:{self.ports[name]}"
            for name in self.node_names
            if name in self.ports
        )

    @property
    def redis_url(self) -> str | None:
        port = self.ports.get("redis")
        return f"redis://default:{self.secret('redis')}@127.0.0.1:{port}/0" if port else None

    @property
    def gateway_url(self) -> str | None:
        port = self.ports.get("gateway")
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.gateway_host, self.gateway_host)
        return f"http://{f'[{host}]' if ':' in host else host}:{port}" if port else None

    @property
    def push_url(self) -> str | None:
        port = self.ports.get("push")
        return f"http://127.0.0.1:{port}" if port else None
