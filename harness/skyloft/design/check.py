"""Trying design documents in a scratch database on the server that they are meant for.

CouchDB accepts a broken validator and then fails every write, and a broken map only gives an
empty view. So every file is run before any goes live.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from skyloft.couch import Database, Json
from skyloft.design.plan import DesignChange
from skyloft.design.render import Design
from skyloft.design.samples import SAMPLES, Samples
from skyloft.errors import CouchError, DocumentFault, NotFound, SkyloftError

# Loads one module. If that is a wrapped map, runs it too, since a real view hides what it throws.
_PROBE = """function (doc, req) {
  const body = JSON.parse(req.body);
  try {
    const loaded = require(body.module);
    body.docs.forEach((sample) => loaded.map(function () {})(sample));
  } catch (thrown) {
    return [null, { json: { fault: String(thrown[2] || thrown) } }];
  }
  return [null, { json: {} }];
}"""
_MODULE = re.compile(r"require\(\\*'([^'\\]+)")


class BrokenDesign(SkyloftError):
    def __init__(self, file: str, problem: str) -> None:
        super().__init__(f"{file} is broken, so nothing was deployed: {problem[:300]}")
        self.file = file
        self.problem = problem


def check(changes: list[tuple[Design, DesignChange]]) -> None:
    """Raise `BrokenDesign` unless one database's design documents work."""
    try:
        _try_out(changes[0][1].database, [design for design, _ in changes])
    except BrokenDesign as broken:
        # A fault inside a module shows in whichever file calls it. What is new is the suspect.
        edited = {
            d.files[place] for d, change in changes for place in change.edited() if place in d.files
        }
        if broken.file in edited or not 0 < len(edited) <= 3:
            raise
        raise BrokenDesign(
            " or ".join(sorted(edited)), f"in {broken.file}, {broken.problem}"
        ) from None


def _try_out(target: Database, designs: list[Design]) -> None:
    scratch = Database(target.couch, f"{target.name}_skyloft_check")
    samples = SAMPLES[designs[0].database]
    _drop(scratch)
    scratch.request("PUT", params={"q": 1})
    try:
        for design in designs:
            _check_modules(scratch, design, samples)
            _install(scratch, design)
        for design in designs:
            if "validate_doc_update" in design.files:
                _check_validator(scratch, design.files["validate_doc_update"], samples)
        for design in designs:
            _check_views(scratch, design, samples)
        for design in designs:
            _check_handlers(scratch, design, samples)
    finally:
        _drop(scratch)


def _drop(scratch: Database) -> None:
    with suppress(NotFound):
        scratch.request("DELETE")


@contextmanager
def _blaming(file: str) -> Iterator[None]:
    try:
        yield
    except (CouchError, DocumentFault) as error:
        raise BrokenDesign(file, str(error)) from None


def _check_modules(scratch: Database, design: Design, samples: Samples) -> None:
    maps = {f"map{n}": place for n, place in enumerate(design.files) if place.endswith("/map")}
    probe: Json = {
        key: value for key, value in design.document().items() if key in {"lib", "validators"}
    }
    probe |= {
        "_id": f"_design/{design.name}-probe",
        "updates": {"probe": _PROBE},
        "views": {"lib": design.document().get("views", {}).get("lib", {})},
        "maps": {
            name: f"exports.map = (emit) => ({design.texts[place].rstrip(';')}\n);"
            for name, place in maps.items()
        },
    }
    scratch.put(probe)
    modules = [place for place in design.files if re.match("lib/|validators/|views/lib/", place)]
    files = design.files | {f"maps/{name}": design.files[place] for name, place in maps.items()}
    for module in [*modules, *(f"maps/{name}" for name in maps)]:
        body = {"module": module, "docs": samples.valid if module.startswith("maps/") else []}
        if found := scratch.call(f"{design.name}-probe", "probe", body):
            # Where modules require each other, the innermost that is named is the broken one.
            culprit = [module, *_MODULE.findall(found["fault"])]
            file = next(files[name] for name in reversed(culprit) if name in files)
            raise BrokenDesign(file, found["fault"].rpartition("raised error ")[2])


def _install(scratch: Database, design: Design) -> None:
    try:
        scratch.put(design.document())
    except CouchError as error:
        views = [place for place in design.files if re.match("views/(?!lib/)", place)]
        quoted = re.findall(r"[`']([^`']+)[`']", error.reason)
        named = [p for p in views if design.texts[p] in quoted or p.split("/")[1] in quoted]
        raise BrokenDesign(design.files[named[0]] if named else design.id, error.reason) from None


def _check_validator(scratch: Database, file: str, samples: Samples) -> None:
    with _blaming(file):
        refused = [row for row in scratch.save(samples.valid, new_edits=False) if "error" in row]
        [wrong] = scratch.save([samples.invalid])
    if refused:
        raise BrokenDesign(file, f"it refuses a valid document ({refused[0]['reason']})")
    if wrong.get("error") != "forbidden":
        raise BrokenDesign(file, "it does not refuse an invalid document")


def _check_views(scratch: Database, design: Design, samples: Samples) -> None:
    for name in design.document().get("views", {}).keys() - {"lib"}:
        file = design.files.get(
            f"views/{name}/map", f"views/{design.database}/{design.name}/{name}"
        )
        with _blaming(file):
            rows = scratch.page(f"{design.name}/{name}")
        if not rows and name in samples.views:
            raise BrokenDesign(file, "it finds nothing in documents that it is meant to find")


def _check_handlers(scratch: Database, design: Design, samples: Samples) -> None:
    for name in design.document().get("updates", {}):
        id, body = samples.calls.get(name, (None, {}))
        with _blaming(design.files[f"updates/{name}"]):
            try:
                scratch.call(design.name, name, body, id)
            except CouchError as error:
                if name in samples.calls or error.status >= 500:
                    raise
