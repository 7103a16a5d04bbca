"""skyloft.toml: a project's name, variables, members and samples, for one environment."""

import difflib
import json
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skyloft.couch import Json
from skyloft.errors import SkyloftError

FILE = "skyloft.toml"

# What the file may hold. `*` stands for any key, and `object` for any value.
_PEOPLE = {"names": [str], "roles": [str]}
_CALL = {"handler": str, "id": str, "body": object, "query": dict, "form": dict, "status": int}
_DATABASE = {
    "name": str,
    "validator": str,
    "members": _PEOPLE,
    "admins": _PEOPLE,
    "user": {"name": str, "roles": [str]},
    "documents": [dict],
    "refused": [dict],
    "calls": [_CALL],
    "views": [str],
}
_ENVIRONMENT = {"server": str, "variables": dict, "databases": {"*": _DATABASE}}
_SHAPE = {"name": str, **_ENVIRONMENT, "environments": {"*": _ENVIRONMENT}}
_KINDS = {str: "text in quotes", int: "a whole number", dict: "a table", list: "a list"}


@dataclass(frozen=True)
class Config:
    name: str = ""
    server: str = ""
    variables: Json = field(default_factory=dict)
    #: Each database's table, under the name of its folders.
    databases: dict[str, Json] = field(default_factory=dict)
    #: The environment in force, and the names of all of them.
    env: str = ""
    environments: tuple[str, ...] = ()
    #: The variables that only this environment has, each with an ordinary one that it resembles.
    lookalikes: dict[str, str] = field(default_factory=dict)


def read(folder: Path, env: str | None = None) -> Config:
    """A folder with no skyloft.toml has an empty one."""
    found = _parse(folder / FILE)
    _check(found, _SHAPE, "")
    environments = found.pop("environments", {})
    if env and env not in environments:
        known = f"it has {', '.join(environments)}" if environments else "it has none"
        raise SkyloftError(f"{folder / FILE} has no [environments.{env}]; {known}")
    over = environments.get(env, {})
    _refuse_new_databases(found, over, f"environments.{env}")
    return Config(
        **overlay(found, over),
        env=env or "",
        environments=tuple(environments),
        lookalikes=_lookalikes(found.get("variables", {}), over.get("variables", {})),
    )


def overlay(under: Json, over: Json) -> Json:
    """Tables are merged key by key. Anything else is replaced."""
    merged = dict(under)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(under.get(key), dict)
        merged[key] = overlay(under[key], value) if both else value
    return merged


def _refuse_new_databases(under: Json, over: Json, where: str) -> None:
    """After such a slip, the environment would be deployed over the ordinary database."""
    listed = under.get("databases", {})
    for key in over.get("databases", {}):
        if listed and key not in listed:
            raise SkyloftError(
                f"{FILE}: {where}.databases.{key} is not one of the project's databases, "
                f"which are {', '.join(listed)}"
            )


def _lookalikes(under: Json, over: Json) -> dict[str, str]:
    ordinary = {name.lower(): name for name in under if name not in over}
    return {
        name: ordinary[near]
        for name in over
        if name not in under
        for near in difflib.get_close_matches(name.lower(), ordinary, n=1, cutoff=0.75)
    }


def _parse(path: Path) -> Json:
    if not path.exists():
        return {}
    try:
        found = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        # JSON has no dates, so TOML's become text.
        text = json.dumps(found, default=lambda date: date.isoformat(), allow_nan=False)
    except ValueError as error:
        raise SkyloftError(f"{FILE} cannot be read: {error}") from None
    return dict(json.loads(text))


def _check(value: Any, shape: Any, where: str) -> None:
    kind: Any = shape if isinstance(shape, type) else type(shape)
    if not isinstance(value, kind):
        example = f" with any of {', '.join(shape)}" if shape is _PEOPLE else ""
        raise SkyloftError(f"{FILE}: {where} must be {_KINDS[kind]}{example}")
    if isinstance(shape, list):
        for number, item in enumerate(value, 1):
            _check(item, shape[0], f"{where}[{number}]")
    elif isinstance(shape, dict):
        for key, item in value.items():
            inner = f"{where}.{key}".lstrip(".")
            if key not in shape and "*" not in shape:
                raise SkyloftError(f"{FILE}: {inner} is not one of {', '.join(shape)}")
            _check(item, shape.get(key) or shape["*"], inner)
