"""The servers' configuration files."""

import hashlib
import shlex
from typing import Any

import jinja2

from skyloft.state import State

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("skyloft.servers"),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["quote"] = lambda word: shlex.quote(str(word))


def render_config(file: str, state: State, **values: Any) -> str:
    return render(file, state=state, admin_hash=_admin_hash(state), **values)


def render(file: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{file}.j2").render(**values)


def _admin_hash(state: State) -> str:
    """The same on every node and at every start, which keeps session cookies valid."""
    salt = state.secret("salt")
    rounds = 10  # The password is 128 random bits, so stretching it would add nothing.
    key = hashlib.pbkdf2_hmac("sha1", state.secret("couchdb").encode(), salt.encode(), rounds)
    return f"-pbkdf2-{key.hex()},{salt},{rounds}"
