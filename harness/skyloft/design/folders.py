"""Assembling design documents from the three folders.

couchapp/DATABASE/DESIGN/...            a couchapp folder: updates, filters, shows and so on
views/DATABASE/DESIGN/VIEW/map.js       a view
validate_doc_update/DATABASE/...        the validator, and its modules: require("validators/x")
couchapp/lib/..., views/lib/...         shared modules: require("lib/x"), require("views/lib/x")
"""

from collections.abc import Iterator
from pathlib import Path

from skyloft.design import couchapp, layout, macros, modules
from skyloft.design.document import VALIDATOR, Design, functions, strings
from skyloft.design.sources import Sources, hidden, walk
from skyloft.errors import SkyloftError

# How many folders lie above the shallowest file that means something, and an example of one.
_DEPTHS = {
    "couchapp": (3, "couchapp/DATABASE/DESIGN/updates/NAME.js"),
    "views": (4, "views/DATABASE/DESIGN/VIEW/map.js"),
    VALIDATOR: (2, f"{VALIDATOR}/DATABASE/{VALIDATOR}.js"),
}
_SHARED = {("couchapp", "lib"), ("views", "lib")}


def survey(root: Path) -> dict[str, dict[str, Path]]:
    """Each database's folder in each of the three. Anything out of place is an error."""
    layout.refuse_strays(root)
    found: dict[str, dict[str, Path]] = {}
    for top, (depth, example) in _DEPTHS.items():
        for path in _files(root / top):
            parts = path.relative_to(root).parts
            if parts[:2] in _SHARED:
                continue
            if len(parts) <= depth:
                raise SkyloftError(f"{'/'.join(parts)} would be ignored; the layout is {example}")
            found.setdefault(parts[1], {})[top] = root / top / parts[1]
    return found


def shared_modules(sources: Sources) -> Design:
    shared = Design("")
    _add_modules(shared, sources, sources.root / "couchapp/lib", "lib")
    _add_modules(shared, sources, sources.root / "views/lib", "views/lib")
    return shared


def design_names(root: Path, database: str) -> set[str]:
    return {
        path.relative_to(root).parts[2]
        for top in ("couchapp", "views")
        for path in _files(root / top / database)
    }


def assemble(sources: Sources, shared: Design, database: str, validating: str = "") -> list[Design]:
    """One database's design documents. `validating` names the one that holds the validator."""
    root = sources.root
    designs = {name: _gather(sources, database, name) for name in design_names(root, database)}
    if any(_files(rules := root / VALIDATOR / database)):
        # Every design document's validator runs on every write, so only one of them gets it.
        able = [name for name in designs if designs[name].texts["language"] == "javascript"]
        name = validating or (database if database in able else min(able, default=database))
        _add_validator(designs.setdefault(name, _gather(sources, database, name)), sources, rules)
    shared = Design("", dict(shared.texts), dict(shared.files))
    _add_modules(shared, sources, rules, "validators")
    for name, design in designs.items():
        own = root / "couchapp" / database / name
        macros.expand(design, sources, [own, root / "couchapp", root])
        modules.link(design, shared)
        couchapp.verify_views(design)
        modules.verify(design, deep=True)
        _refuse_unused(design, f"{sources.name(own)}/")
    return [designs[name] for name in sorted(designs)]


def _files(folder: Path) -> Iterator[Path]:
    return walk(folder, lambda path: hidden(path) or path.suffix == ".md")


def _add_modules(shared: Design, sources: Sources, folder: Path, prefix: str) -> None:
    for path in _files(folder):
        if path.suffix == ".js":
            # Not through `add`: x.js may lie beside a folder x, if no design document uses both.
            place = f"{prefix}/{path.relative_to(folder).with_suffix('').as_posix()}"
            shared.texts[place], shared.files[place] = sources.text(path), sources.name(path)


def _gather(sources: Sources, database: str, name: str) -> Design:
    design = couchapp.read(sources, sources.root / "couchapp" / database / name)
    design.texts.setdefault("language", "javascript")
    for path in _files(folder := sources.root / "views" / database / name):
        couchapp.add_file(design, sources, path, "views" / path.relative_to(folder))
    return design


def _add_validator(design: Design, sources: Sources, folder: Path) -> None:
    if not (file := folder / f"{VALIDATOR}.js").is_file():
        stray = sources.name(next(_files(folder)))
        raise SkyloftError(f"{stray} would be ignored, as there is no {sources.name(file)}")
    design.add(VALIDATOR, sources.name(file), sources.text(file))


def _refuse_unused(design: Design, own: str) -> None:
    """JavaScript in a folder such as `update` or `handlers` would be stored, and never run."""
    document = design.document()
    texts = strings(document)
    run = {design.origin(p).file for f in functions(document) for p in modules.used_by(f, texts)}
    run |= {origin.file for origins in design.lines.values() for origin in origins}

    def top(file: str) -> str:
        return file.removeprefix(own).partition("/")[0]

    # A library's folder may hold more than is used. A folder of functions may not.
    spared = {top(file) for file in run} | {"lib", "vendor", "views", "indexes", "nouveau"}
    spared -= {*layout.FUNCTION_FOLDERS}
    for file in sorted({*design.files.values()} - run):
        if file.startswith(own) and file.endswith(".js") and top(file) not in spared:
            raise SkyloftError(
                f"{file} would be ignored: nothing requires it, "
                "and it is not directly in updates, filters, shows or lists"
            )
