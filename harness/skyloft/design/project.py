"""A project: the three folders, one couchapp folder, or what `render` wrote."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from skyloft.couch import Json
from skyloft.design import couchapp, folders, macros, modules
from skyloft.design.config import FILE, Config
from skyloft.design.document import Design
from skyloft.design.history import fingerprint
from skyloft.design.layout import FOLDERS, RENDERED, is_couchapp, is_three_folders, rendered_depth
from skyloft.design.sources import Sources, hidden, walk
from skyloft.errors import SkyloftError

#: What the name of a project that has none starts with.
UNNAMED = "folder:"

_DATABASE_NAME = re.compile(r"[a-z][a-z0-9_$()+/-]*|_users|_replicator")


@dataclass(frozen=True)
class Part:
    """A project's share of one database."""

    #: The database's name on the server.
    name: str
    designs: list[Design]
    #: Its table in skyloft.toml.
    table: Json = field(default_factory=dict)
    #: Whether its samples were written for another version of the code, which may accept others.
    borrowed: bool = False


@dataclass(frozen=True)
class Project:
    #: It marks what a deploy writes, so that a later one knows what it may remove.
    name: str
    root: Path
    #: Each database, under the name of its folders.
    parts: dict[str, Part]
    config: Config
    #: Whether these are all of its design documents in each database, and all of its databases.
    all_designs: bool = True
    all_databases: bool = False

    @property
    def designs(self) -> list[Design]:
        return [design for part in self.parts.values() for design in part.designs]

    def release(self) -> str:
        """A hash of its design documents."""
        return fingerprint([design.document() for design in self.designs])

    def renamed(self, names: dict[str, str]) -> "Project":
        parts = {key: replace(part, name=names[key]) for key, part in self.parts.items()}
        return replace(self, parts=parts)


def load(
    root: Path, config: Config, database: str | None = None, *, outline: bool = False
) -> Project:
    """`database` is a name on the server, for a project that has one database or names none.

    An `outline` has only the names of the design documents, so their files may be broken.
    """
    root = root.resolve()
    if is_three_folders(root):
        project = _three_folders(root, config, outline)
    elif is_couchapp(root):
        project = _one_couchapp(root, config, database, outline)
    elif depth := rendered_depth(root):
        project = _rendered(root, config, depth)
    else:
        raise SkyloftError(
            f"{root} is not a project: it has none of the folders {', '.join(FOLDERS)}, "
            "and is no couchapp; `skyloft new DIR` starts one"
        )
    if database:
        if len(project.parts) > 1:
            raise SkyloftError(
                f"--database names one database, but {root} has {', '.join(project.parts)}"
            )
        project = project.renamed(dict.fromkeys(project.parts, database))
    _verify_names([part.name for part in project.parts.values()])
    return project


def _unnamed(root: Path) -> str:
    return UNNAMED + fingerprint(str(root))[:16]


def _three_folders(root: Path, config: Config, outline: bool) -> Project:
    found = folders.survey(root)
    for database, places in found.items():
        if config.databases and database not in config.databases:
            raise SkyloftError(
                f"{min(places)}/{database} would be ignored: {FILE} has no [databases.{database}], "
                f"only {', '.join(config.databases)}"
            )
    if not found and not config.databases:
        raise SkyloftError(f"{root} holds no view, handler or validator, and {FILE} no database")
    sources = Sources(root, config)
    shared = None if outline else folders.shared_modules(sources)
    parts = {}
    for database in sorted(config.databases or found):
        table = config.databases.get(database, {})
        if shared:
            designs = folders.assemble(sources, shared, database, table.get("validator", ""))
        else:
            designs = [Design(f"_design/{name}") for name in folders.design_names(root, database)]
        parts[database] = Part(table.get("name", database), designs, table)
    if not outline:
        sources.refuse_misspelt_variables()
    return Project(config.name or _unnamed(root), root, parts, config, all_databases=True)


def _one_couchapp(root: Path, config: Config, database: str | None, outline: bool) -> Project:
    rendered = [root.parent.name] if (root / RENDERED).exists() else []
    if len(config.databases) > 1:
        raise SkyloftError(f"{FILE} lists several databases, but a couchapp folder has one")
    if not (key := next(iter(config.databases or rendered), database)):
        raise SkyloftError(f"{root} is a couchapp folder, so say where it goes: --database NAME")
    # Couchapps are full of Mustache's braces, so one is a template only if it has variables.
    sources = Sources(root, config if config.variables else None)
    design = Design(couchapp.id_of(sources, root)) if outline else _couchapp(sources, root)
    if not outline:
        sources.refuse_misspelt_variables()
    table = config.databases.get(key, {})
    parts = {key: Part(table.get("name", key), [design], table)}
    name = config.name or _rendered_name(root) or f"couchapp:{design.name}"
    return Project(name, root, parts, config, all_designs=False)


def _rendered(root: Path, config: Config, depth: int) -> Project:
    """All of the output, or one database's folder in it."""
    found: dict[Path, None] = {}
    for path in walk(root, lambda path: hidden(path) and path.name != RENDERED):
        if len(parts := path.relative_to(root).parts) > depth:
            found[root.joinpath(*parts[:depth])] = None
        elif len(parts) > 1:
            raise SkyloftError(f"{'/'.join(parts)} would be ignored, as it is in no couchapp")
    databases: dict[str, Part] = {}
    for folder in found:
        part = databases.setdefault(folder.parent.name, Part(folder.parent.name, []))
        part.designs.append(_couchapp(Sources(root), folder))
    names = {_rendered_name(folder) for folder in found} - {""}
    return Project(names.pop() if len(names) == 1 else _unnamed(root), root, databases, config)


def _rendered_name(folder: Path) -> str:
    mark = folder / RENDERED
    return mark.read_text(encoding="utf-8").strip() if mark.exists() else ""


def _couchapp(sources: Sources, folder: Path) -> Design:
    design = couchapp.read(sources, folder)
    macros.expand(design, sources, [folder])
    couchapp.verify_views(design)
    modules.verify(design, deep=False)
    return design


def _verify_names(names: list[str]) -> None:
    for name in names:
        if not _DATABASE_NAME.fullmatch(name):
            raise SkyloftError(
                f"CouchDB allows no database called {name!r}: start with a small letter, "
                "and go on with small letters, digits, _ and -"
            )
        if names.count(name) > 1:
            raise SkyloftError(f"two of the project's databases are both called {name}")
