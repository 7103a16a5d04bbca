"""Telling what kind of project a folder holds, and finding what is out of place in it."""

import difflib
from pathlib import Path

from skyloft.design.config import FILE
from skyloft.design.document import VALIDATOR
from skyloft.errors import SkyloftError

FOLDERS = ("couchapp", "views", VALIDATOR)
#: A file in each folder that `render` writes. It holds the project's name.
RENDERED = ".rendered"
#: The folders of a couchapp in which each file is a function.
FUNCTION_FOLDERS = ("updates", "filters", "shows", "lists")

_SIGNS_OF_FOLDERS = (f"{VALIDATOR}/*/*.js", "couchapp/*/*/*/*.js", "views/*/*/*/map.js")
_SIGNS_OF_COUCHAPP = (
    *("_id", ".couchapprc", "couchapp.json", "_attachments", "_docs", f"{VALIDATOR}.js"),
    *("views/*/map.*", "rewrites.js*", *(f"{folder}/*.js" for folder in FUNCTION_FOLDERS)),
)


def is_three_folders(root: Path) -> bool:
    if _has(root, _SIGNS_OF_FOLDERS):
        return True
    return _has(root, (*FOLDERS, FILE)) and not _has(root, _SIGNS_OF_COUCHAPP)


def is_couchapp(root: Path) -> bool:
    return _has(root, _SIGNS_OF_COUCHAPP) and not _has(root, _SIGNS_OF_FOLDERS)


def is_project(root: Path) -> bool:
    """Whether it plainly is one, as a folder of tests that is called `views` is not."""
    return _has(root, (FILE, *_SIGNS_OF_FOLDERS, *_SIGNS_OF_COUCHAPP))


def rendered_depth(root: Path) -> int | None:
    """How far down the folders that `render` wrote are, if there are any."""
    return next((depth for depth in (1, 2) if _has(root, ("*/" * depth + RENDERED,))), None)


def refuse_strays(root: Path) -> None:
    """Refuse what lies beside the three folders, and is plainly meant to be in them."""
    names = [path.parent.name for path in root.glob("*/*/")]
    for top in FOLDERS:
        if not (root / top).exists():
            for near in difflib.get_close_matches(top, names, cutoff=0.85):
                raise SkyloftError(f"the folder {near} would be ignored; name it {top}")
    homes = {f"{folder}/*.js": "couchapp/DATABASE/DESIGN" for folder in FUNCTION_FOLDERS}
    for pattern, home in (homes | {f"{VALIDATOR}.js": f"{VALIDATOR}/DATABASE"}).items():
        for path in root.glob(pattern):
            stray = path.relative_to(root).as_posix()
            raise SkyloftError(f"{stray} would be ignored; it belongs at {home}/{stray}")


def _has(root: Path, patterns: tuple[str, ...]) -> bool:
    return any(any(root.glob(pattern)) for pattern in patterns)
