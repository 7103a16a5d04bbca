"""Assemble design documents from the three JavaScript folders.

A design document holds its own handlers, filters and views, and exactly the modules that they
require. So a change to a module rebuilds only the indexes that use it.
"""

import json
import re
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path

import jinja2

from skyloft.couch import Json
from skyloft.errors import SkyloftError
from skyloft.policy import CALLSIGN_ROLE, LIMITS, Role

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the folders inside the package. In a checkout they are at the top.
SOURCES = _PACKAGE / "javascript" if (_PACKAGE / "javascript").is_dir() else _PACKAGE.parents[1]
FOLDERS = ("couchapp", "views", "validate_doc_update")

# Every design document's validator runs on every write, so each database has only one.
VALIDATING = {"habitat": "archive", "simplepush": "channels"}

_MARK = ".rendered"
_TEMPLATE = "couchapp/lib/settings.js"
_REQUIRE = re.compile(r"""\brequire\(["']([^"']+)["']\)""")


@dataclass
class Design:
    """One design document. `database` is the source folder's name, not the server's."""

    database: str
    name: str
    #: The text at each place in the document, such as `views/track/map`.
    texts: dict[str, str] = field(default_factory=dict)
    #: The source file behind each place.
    files: dict[str, str] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return f"_design/{self.name}"

    def document(self) -> Json:
        document: Json = {"_id": self.id, "language": "javascript"}
        for place, text in sorted(self.texts.items()):
            *parents, leaf = place.split("/")
            node = document
            for parent in parents:
                node = node.setdefault(parent, {})
            node[leaf] = json.loads(text) if self.files[place].endswith(".json") else text
        return document


def render(sources: Path = SOURCES) -> list[Design]:
    """Every design document under `sources`."""
    names = {
        (path.parent.name, path.name)
        for folder in ("couchapp", "views")
        for path in (sources / folder).glob("*/*/")
        if path.parent.name in VALIDATING
    }
    if {database for database, _ in names} != VALIDATING.keys():
        raise SkyloftError(f"{sources} does not hold the folders {', '.join(FOLDERS)}")
    return [_assemble(sources, Design(*name)) for name in sorted(names)]


def write_couchapps(designs: list[Design], databases: dict[str, str], top: Path) -> list[Path]:
    """Write a couchapp folder for each design document, at `top/<database>/<design doc>`."""
    folders = [top / databases[design.database] / design.name for design in designs]
    for design, folder in zip(designs, folders, strict=True):
        if folder.exists():
            # couchapp would turn a left-over file into a field, so the folder is made anew.
            if not (folder / _MARK).exists():
                raise SkyloftError(f"{folder} was not made by `skyloft render`; choose another DIR")
            shutil.rmtree(folder)
        files = {p + Path(design.files[p]).suffix: text for p, text in design.texts.items()}
        for name, text in ({_MARK: "", "_id": design.id, "language": "javascript"} | files).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text + "\n" * (name != "_id"), encoding="utf-8")
    return folders


def _assemble(sources: Path, design: Design) -> Design:
    for folder, prefix in (("couchapp", ""), ("views", "views/")):
        top = sources / folder / design.database / design.name
        for path in sorted(top.glob("*/[!.]*")):
            if path.suffix in {".js", ".json", ".txt"}:
                place = prefix + path.relative_to(top).with_suffix("").as_posix()
                _add(sources, design, place, path.relative_to(sources).as_posix())
    if VALIDATING[design.database] == design.name:
        validator = f"validate_doc_update/{design.database}/validate_doc_update.js"
        _add(sources, design, "validate_doc_update", validator)
    return design


def _add(sources: Path, design: Design, place: str, file: str) -> None:
    text = (sources / file).read_text(encoding="utf-8").rstrip("\n")
    design.texts[place] = _fill_in(text) if file == _TEMPLATE else text
    design.files[place] = file
    if file.endswith(".json"):
        try:
            json.loads(text)
        except ValueError as error:
            raise SkyloftError(f"{file} is not JSON: {error}") from None
    for module in _REQUIRE.findall(text):
        module_file = _module_file(design.database, module)
        if not (sources / module_file).is_file():
            raise SkyloftError(f"{file} requires {module!r}, but there is no {module_file}")
        if place.startswith("views/") and not module.startswith("views/lib/"):
            raise SkyloftError(f"{file} requires {module!r}, but a map can use only views/lib")
        if module not in design.texts:
            _add(sources, design, module, module_file)


def _module_file(database: str, module: str) -> str:
    top, _, rest = module.partition("/")
    if top == "validators":
        return f"validate_doc_update/{database}/{rest}.js"
    return f"{module}.js" if top == "views" else f"couchapp/{module}.js"


def _fill_in(template: str) -> str:
    return (
        jinja2.Environment(undefined=jinja2.StrictUndefined)
        .from_string(template)
        .render(
            limits=asdict(LIMITS),
            roles={role.name.lower(): role.value for role in Role},
            callsign_role=CALLSIGN_ROLE,
        )
    )
