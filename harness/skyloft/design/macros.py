"""couchapp's macros: `// !code FILES` pastes files in, and `// !json a.b` a field, as `var a`."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from skyloft.couch import Json
from skyloft.design.document import FUNCTION, Design, Origin, parse_json, put
from skyloft.design.sources import Sources
from skyloft.errors import SkyloftError

_MACRO = re.compile(r"(?://|#) ?!(code|json) (.*)")


def expand(design: Design, sources: Sources, folders: Sequence[Path]) -> None:
    """Run the macros in each function. A file is looked for in each of `folders` in turn."""
    for place, text in design.texts.items():
        if FUNCTION.fullmatch(place) and _MACRO.search(text):
            pieces = list(_Expansion(design, sources, folders).pieces(text, [design.files[place]]))
            design.texts[place] = "".join(piece for _, piece in pieces)
            design.lines[place] = _origins(pieces)


def _origins(pieces: list[tuple[Origin, str]]) -> list[Origin]:
    """A line belongs to the last piece that puts anything on it."""
    origins = [pieces[0][0]]
    for origin, piece in pieces:
        if piece.strip():
            origins[-1] = origin
        origins += [origin] * piece.count("\n")
    return origins


class _Expansion:
    def __init__(self, design: Design, sources: Sources, folders: Sequence[Path]) -> None:
        self._design, self._sources, self._folders = design, sources, folders
        self._variables: Json = {}

    def pieces(self, text: str, within: list[str]) -> Iterator[tuple[Origin, str]]:
        """`within` names the file that holds this text, after those that pasted it in.

        The result is couchapp's to the letter, so that moving over from it rebuilds no index.
        """
        for number, line in enumerate(text.split("\n"), 1):
            origin, macro = Origin(within[-1], number), _MACRO.search(line)
            yield origin, "\n" * (number > 1)
            yield origin, line[: macro.start()] if macro else line
            if macro and macro[1] == "json":
                yield origin, self._json(macro[2].strip(), origin)
            elif macro:
                for path in self._files(macro[2].strip(), origin):
                    if (name := self._sources.name(path)) in within:
                        raise SkyloftError(f"{origin}: !code pastes {name} into itself")
                    yield from self.pieces(self._sources.whole_text(path), [*within, name])

    def _files(self, pattern: str, origin: Origin) -> list[Path]:
        for folder in self._folders:
            if found := sorted(filter(Path.is_file, folder.glob(pattern.lstrip("/") or "."))):
                return found
        raise SkyloftError(f"{origin}: no file matches {pattern}")

    def _json(self, path: str, origin: Origin) -> str:
        if path.startswith("_attachments/"):
            for file in self._files(path, origin):
                text, name = self._sources.text(file), self._sources.name(file)
                value = parse_json(name, text) if file.suffix == ".json" else text
                put(self._variables, name[name.index("_attachments/") :], value)
            top = "_attachments"
        else:
            put(self._variables, path.replace(".", "/"), self._field(path, origin))
            top = path.partition(".")[0]
        return f"var {top} = {json.dumps(self._variables[top])};"

    def _field(self, path: str, origin: Origin) -> Any:
        value = self._design.document()
        for key in path.split("."):
            if not isinstance(value, dict) or key not in value:
                raise SkyloftError(f"{origin}: the design document has no field {path}")
            value = value[key]
        return value
