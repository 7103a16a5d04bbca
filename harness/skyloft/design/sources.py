"""Listing and reading a project's files, with its variables filled in."""

import json
import re
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from skyloft.design.config import FILE, Config
from skyloft.design.document import Origin
from skyloft.errors import SkyloftError

_LITTER = re.compile(r".*(~|\.sw[op]|\.bak|\.orig)|#.*#|__pycache__|Thumbs\.db|\.DS_Store")
_TEMPLATES = {".js", ".json", ".txt"}


@dataclass(frozen=True)
class Sources:
    """With no `config`, nothing is a template."""

    root: Path
    config: Config | None = None
    #: Every word of the templates that have been read.
    _words: set[str] = field(default_factory=set)

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def text(self, path: Path) -> str:
        return self.whole_text(path).rstrip("\r\n")

    def whole_text(self, path: Path) -> str:
        try:
            text = path.read_bytes().decode("utf-8-sig")
        except UnicodeDecodeError:
            raise SkyloftError(
                f"{self.name(path)} is not UTF-8 text; "
                "save it as that, move it to _attachments or list it in .couchappignore"
            ) from None
        if self.config and path.suffix in _TEMPLATES and re.search("{[{%]", text):
            self._words.update(re.findall(r"\w+", text))
            text = _fill_in(self.name(path), text, self.config)
        return text

    def refuse_misspelt_variables(self) -> None:
        """Once every file is read. After such a slip, the ordinary value would be deployed."""
        if self.config:
            for name, meant in self.config.lookalikes.items():
                if name not in self._words:
                    raise SkyloftError(
                        f"{FILE}: no file uses environments.{self.config.env}.variables.{name}; "
                        f"spell it {meant}, or take it out"
                    )


def hidden(path: Path) -> bool:
    return path.name.startswith(".")


def walk(folder: Path, skip: Callable[[Path], bool] = hidden) -> Iterator[Path]:
    """The files below a folder, if there is one, without what editors leave lying about."""
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if not _LITTER.fullmatch(path.name) and not skip(path):
            yield from walk(path, skip) if path.is_dir() else [path]


def _fill_in(file: str, template: str, config: Config) -> str:
    try:
        return _environment().from_string(template).render(config.variables)
    except jinja2.TemplateSyntaxError as error:
        raise SkyloftError(
            f"{file}:{error.lineno}: this is no template ({error.message}); "
            "put {% raw %} and {% endraw %} around braces that are meant as they stand"
        ) from None
    except Exception as error:  # A template's expressions can raise anything.
        frames = traceback.extract_tb(error.__traceback__)
        line = next((f.lineno for f in reversed(frames) if f.filename == "<template>"), None)
        advice = ""
        if isinstance(error, jinja2.UndefinedError):
            advice = f"; give it a value under [variables] in {FILE}"
            if config.environments and not config.env:
                advice += f", or pass --env with one of {', '.join(config.environments)}"
        raise SkyloftError(f"{Origin(file, line)}: {error}{advice}") from None


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        # `{#` is JavaScript, in a class with a private field, so templates have no comments.
        comment_start_string="\0",
        finalize=_as_javascript,
    )
    # Making text of an undefined value raises the error that names it.
    environment.policies["json.dumps_kwargs"] = {"sort_keys": True, "default": str}
    return environment


def _as_javascript(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)
