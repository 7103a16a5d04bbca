"""Following `require` from a function to the CommonJS modules that it uses."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from skyloft.design.document import Design, functions, strings
from skyloft.errors import SkyloftError

_REQUIRE = re.compile(r"""(?<![\w.$])require\s*\(\s*["'`]([^"'`$\n]+)(["'`]\s*\))?""")
_COMMENT = re.compile(r"(?<!:)//|/\*|^\s*\*")


class Require(NamedTuple):
    written: str
    #: The module's place or, if `whole` is false, the start of a place that is worked out later.
    place: str
    whole: bool
    line: int
    commented: bool

    def among(self, texts: Mapping[str, str]) -> list[str]:
        if self.whole:
            return [self.place] if self.place in texts else []
        return [place for place in texts if place.startswith(self.place)]


def requires(place: str, text: str) -> Iterator[Require]:
    for found in _REQUIRE.finditer(text):
        target = written = found[1]
        if written.startswith("."):
            target = posixpath.normpath(posixpath.join(place, "..", written))
        before = text[: found.start()].split("\n")
        commented = bool(_COMMENT.search(before[-1]))
        yield Require(written, target, bool(found[2]), len(before), commented)


def used_by(start: str, texts: Mapping[str, str]) -> list[str]:
    """`start`, and then every place that it requires, however indirectly."""
    found = [start]
    for place in found:
        for require in requires(place, texts[place]):
            if not require.commented:
                found += [module for module in require.among(texts) if module not in found]
    return found


def link(design: Design, shared: Design) -> None:
    """Copy in the shared modules that the design's own files require, and no others.

    So a change to a module rebuilds only the indexes that use it.
    """
    waiting = list(design.texts)
    for place in waiting:
        for require in requires(place, design.texts[place]):
            for module in require.among(shared.texts):
                if module not in design.texts:
                    design.add(module, shared.files[module], shared.texts[module])
                    waiting.append(module)


def verify(design: Design, *, deep: bool) -> None:
    """Refuse a `require` that CouchDB would fail on, which in a map it does silently.

    Without `deep` only the functions' own are looked at, since a library may name modules that
    it loads only in a browser or in Node.
    """
    document = design.document()
    texts = strings(document)
    for function in functions(document):
        for place in used_by(function, texts) if deep else [function]:
            for require in requires(place, texts[place]):
                if problem := _problem(function, place, require, texts):
                    origin = design.origin(place, require.line)
                    raise SkyloftError(
                        f"{origin.file} requires {require.written!r} at line {origin.line or 1}, "
                        f"but {problem}"
                    )


def _problem(function: str, place: str, require: Require, texts: Mapping[str, str]) -> str | None:
    if require.commented or not require.whole:
        return None
    if function.endswith("/reduce"):
        return "CouchDB gives a reduce function no modules"
    if place == function and require.written.startswith("."):
        return "only a module can use a relative path; write one such as 'lib/name'"
    if function.startswith("views/") and not require.place.startswith("views/lib/"):
        return "a map can use only modules in views/lib"
    if require.place.endswith(".js") and require.place not in texts:
        return "a module is named without its .js"
    return None if require.place in texts else f"there is no module {require.place}.js"
