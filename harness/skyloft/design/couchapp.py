"""Reading a standard couchapp folder, in which each file becomes a field."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from skyloft.couch import Json
from skyloft.design.config import FILE
from skyloft.design.document import Design, parse_json, views
from skyloft.design.sources import Sources, hidden, walk
from skyloft.errors import SkyloftError

_IGNORE = ".couchappignore"
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_VIEW_PARTS = {"map", "reduce", "options"}


def id_of(sources: Sources, folder: Path, prefix: str = "_design/") -> str:
    named = sources.text(folder / "_id").strip() if (folder / "_id").is_file() else ""
    return prefix + (named or folder.name).removeprefix(prefix)


def read(sources: Sources, folder: Path, prefix: str = "_design/") -> Design:
    design = Design(id_of(sources, folder, prefix))
    ignored = _ignoring(sources, folder)
    for path in walk(folder, lambda path: ignored(path) or _no_field(path, folder)):
        parts = path.relative_to(folder).parts
        if "_attachments" in parts:
            design.attachments[_attachment_name(sources, path, parts)] = path.read_bytes()
        elif not parts[0].startswith("_"):
            add_file(design, sources, path, path.relative_to(folder))
        elif len(parts) > 1:
            raise SkyloftError(
                f"{sources.name(folder / parts[0])} would be ignored, as only _attachments and "
                f"_docs may start with _; rename it, or list it in {_IGNORE}"
            )
    design.seeds = list(_seeds(sources, folder / "_docs", ignored))
    return design


def add_file(design: Design, sources: Sources, path: Path, within: Path) -> None:
    text = sources.text(path)
    # Generators leave an empty reduce.js in a view that has no reducer.
    if text.strip() or within.stem != "reduce":
        design.add(within.with_suffix("").as_posix(), sources.name(path), text)


def verify_views(design: Design) -> None:
    """Refuse the files in `views` that CouchDB would make nothing of."""
    document = design.document()
    for name in views(document):
        view, place = document["views"][name], f"views/{name}"
        parts = [f"{place}/{part}" for part in view] if isinstance(view, dict) else [place]
        stray = [part for part in parts if part.rpartition("/")[2] not in _VIEW_PARTS]
        if stray or f"{place}/map" not in parts:
            first = (stray or parts or [place])[0]
            file = next((f for p, f in design.files.items() if p.startswith(first)), place)
            raise SkyloftError(
                f"{file} would be ignored: a view is a folder with a map.js, "
                "and perhaps a reduce.js and an options.json"
            )


def _no_field(path: Path, folder: Path) -> bool:
    return path in (folder / FILE, folder / "_docs") or (
        hidden(path) and "_attachments" not in path.relative_to(folder).parts
    )


def _attachment_name(sources: Sources, path: Path, parts: tuple[str, ...]) -> str:
    at = parts.index("_attachments")
    if at and (at, parts[0]) != (2, "vendor"):
        raise SkyloftError(
            f"{sources.name(path)} would be ignored: _attachments belongs at the top of the "
            "folder, or in vendor/NAME"
        )
    return "/".join(parts[:at] + parts[at + 1 :])


def _seeds(sources: Sources, folder: Path, ignored: Callable[[Path], bool]) -> Iterator[Json]:
    files = walk(folder, lambda path: hidden(path) or ignored(path))
    for path in sorted({folder / file.relative_to(folder).parts[0] for file in files}):
        name = sources.name(path)
        if path.is_dir():
            yield read(sources, path, prefix="").document()
        elif path.suffix == ".json" and isinstance(
            doc := parse_json(name, sources.text(path)), dict
        ):
            yield {"_id": path.stem} | {key: doc[key] for key in doc if key != "_rev"}
        else:
            raise SkyloftError(f"{name} would be ignored: _docs holds JSON objects, and folders")


def _ignoring(sources: Sources, folder: Path) -> Callable[[Path], bool]:
    """A pattern has to match the whole of a name, or of a path that ends in that name."""
    if not (file := folder / _IGNORE).is_file():
        return lambda path: False
    text = _STRING_OR_COMMENT.sub(lambda m: m[1] or "\n" * m[0].count("\n"), sources.text(file))
    try:
        patterns = [re.compile(each) for each in parse_json(sources.name(file), text or "[]")]
    except (re.error, TypeError) as error:
        raise SkyloftError(
            f"{sources.name(file)} must be a list of regular expressions: {error}"
        ) from None

    def ignored(path: Path) -> bool:
        parts = ("", *path.relative_to(folder).parts)
        endings = ["/".join(parts[start:]) for start in range(len(parts))]
        return any(pattern.fullmatch(ending) for pattern in patterns for ending in endings)

    return ignored
