"""Writing a small project that works, from the files in `starter`."""

import re
from pathlib import Path

from skyloft.design.sources import walk
from skyloft.errors import SkyloftError

_STARTER = Path(__file__).with_name("starter")


def new(folder: Path) -> str:
    """Return the name of the project and of its database, which comes from the folder's."""
    name = re.sub(r"^[^a-z]+|[^a-z0-9_-]+", "_", folder.resolve().name.lower()).strip("_")
    name = name if re.match("[a-z]", name) and name != "lib" else "app"
    # A project of that name would be taken for skyloft's own.
    name += "_app" * (name == "skyloft")
    files = {
        folder / str(path.relative_to(_STARTER).with_suffix("")).replace("NAME", name): path
        for path in walk(_STARTER)
    }
    for path in filter(Path.exists, files):
        raise SkyloftError(f"{path} is there already; choose a new or empty folder")
    for path, source in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        text = source.read_text(encoding="utf-8")
        path.write_text(text.replace("NAME", name), encoding="utf-8")
    return name
