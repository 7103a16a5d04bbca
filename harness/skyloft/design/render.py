"""Writing a project as standard couchapp folders, with no variable or macro left in them."""

import json
import shutil
from pathlib import Path
from urllib.parse import quote

from skyloft.design.document import Design
from skyloft.design.layout import RENDERED
from skyloft.design.project import Project
from skyloft.errors import SkyloftError


def render(project: Project, top: Path) -> list[Path]:
    """Write each design document to `top/<database>/<design document>`, and return the folders."""
    wanted = {
        top / part.name / quote(design.name, safe=""): design
        for part in project.parts.values()
        for design in part.designs
    }
    for folder in wanted:
        if folder.exists() and not (folder / RENDERED).exists():
            raise SkyloftError(f"{folder} was not made by `skyloft render`; choose another DIR")
    # couchapp would push a file or folder that was left over, so ours are all made anew.
    marks = top.glob(f"*/*/{RENDERED}") if project.all_designs else ()
    earlier = {mark.parent for mark in marks if mark.read_bytes() == project.name.encode()}
    for folder in filter(Path.exists, earlier | wanted.keys()):
        shutil.rmtree(folder)
    for folder, design in wanted.items():
        write(design, folder)
        (folder / RENDERED).write_bytes(project.name.encode())
    return list(wanted)


def write(design: Design, folder: Path) -> None:
    files = {"_id": design.id.encode()}
    for place, text in design.texts.items():
        files[place + Path(design.files.get(place, "")).suffix] = f"{text}\n".encode()
    for name, data in design.attachments.items():
        files[f"_attachments/{name}"] = data
    for doc in design.seeds:
        files[f"_docs/{quote(doc['_id'], safe='')}.json"] = json.dumps(doc, indent=2).encode()
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
