"""Running a design document's functions in CouchDB's own engine, and seeing where they fail.

Each function becomes a module of a copy of the design document, which probe.js calls. The engine
gives an error's line but not its file, so each module is moved down to lines of its own.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from skyloft.couch import Database, Json
from skyloft.design import lexing, modules
from skyloft.design.document import FUNCTION, functions, put, strings
from skyloft.errors import CouchError

_HANDLER = """function (doc, req) {
  const request = JSON.parse(req.body);
  return [null, { json: require("skyloft/probe")[request.action](this, request) }];
}"""
_HARMLESS = "\n;(function () { return [null, { json: {} }]; })"
_FIRST_LINE = 200
# A call has five seconds and 64 MiB.
_BATCH_CASES, _BATCH_BYTES = 100, 250_000
_FRAME = re.compile(r"^(?!.*main\.js).*?:(\d+)(?::\d+)?\)?$", re.MULTILINE)
_THROWN = re.compile(r'new (\w+)\(\\*"(.*?)\\*", \\*"[^"]*", (\d+)\)')


@dataclass(frozen=True)
class Fault:
    place: str
    line: int | None
    problem: str
    #: Whether the code is wrong whatever it is given, as a misspelt name is.
    certain: bool = True


@dataclass(frozen=True)
class Outcome:
    value: Any = None
    #: The reason and status, if it threw `forbidden` or `unauthorized`.
    refused: str | None = None
    status: int = 0
    fault: Fault | None = None


class Probe:
    def __init__(self, scratch: Database, name: str, document: Json) -> None:
        self._scratch, self._name = scratch, name
        self.functions = functions(document)
        self.texts = strings(document)
        #: Each function's place, followed by those of its modules.
        self.uses = {place: modules.used_by(place, self.texts) for place in self.functions}
        self._numbers = {place: f"f{number}" for number, place in enumerate(self.functions)}
        self._starts: dict[str, int] = {}
        scratch.put(self._copy(document))

    def compile(self, place: str) -> Fault | None:
        """Have CouchDB compile a function as it really does, with a parser that is older."""
        try:
            self._scratch.call(self._name, self._numbers[place], {})
        except CouchError as error:
            if error.error == "compilation_error":
                return self._syntax_fault(place, error.reason)
        return None

    def load(self, places: list[str]) -> Fault | None:
        """The first fault in loading these modules."""
        replies = self._call("load", modules=[self._module(place) for place in places])
        faults = (self._outcome(*pair).fault for pair in zip(places, replies, strict=True))
        return next(filter(None, faults), None)

    def run(self, place: str, cases: Sequence[Any], **options: Any) -> list[Outcome]:
        """Call a function with each list of arguments. probe.js has the options."""
        outcomes: list[Outcome] = []
        for batch in _batches(cases):
            try:
                replies = self._call("run", module=self._module(place), cases=batch, **options)
            except CouchError as error:
                fault = Fault(place, None, f"it never returns, or runs out of memory ({error})")
                return outcomes + [Outcome(fault=fault)] * (len(cases) - len(outcomes))
            outcomes += [self._outcome(place, reply) for reply in replies]
        return outcomes

    def missing(self, names: list[str]) -> set[str]:
        """Those of these globals that the engine does not have."""
        return set(self._call("missing", names=names))

    def _module(self, place: str) -> str:
        return f"skyloft/{self._numbers[place]}" if place in self._numbers else place

    def _call(self, action: str, **request: Any) -> Any:
        return self._scratch.call(self._name, "probe", {"action": action, **request})

    def _copy(self, document: Json) -> Json:
        copy: Json = orjson.loads(orjson.dumps(document))
        copy = {key: copy[key] for key in copy if key[0] != "_" and not FUNCTION.fullmatch(key)}
        copy |= {
            "_id": f"_design/{self._name}",
            "language": "javascript",
            "views": {"lib": document.get("views", {}).get("lib", {})},
            "updates": {"probe": _HANDLER},
            "skyloft": {"probe": Path(__file__).with_suffix(".js").read_text(encoding="utf-8")},
        }
        line = _FIRST_LINE
        used = {place for places in self.uses.values() for place in places}
        for place in sorted(used, key=lambda place: len(self.texts[place])):
            text, self._starts[place] = self.texts[place], line
            if number := self._numbers.get(place):
                start = lexing.entry_start(text)
                copy["updates"][number] = text if start is None else text + _HARMLESS
                module = f"{text[: start or 0]};module.exports = {text[start or 0 :]}"
                copy["skyloft"][number] = "\n" * line + module
            else:
                put(copy, place, "\n" * line + text)
            line += text.count("\n") + 3
        return copy

    def _outcome(self, place: str, reply: Json) -> Outcome:
        if "fault" not in reply:
            return Outcome(**reply)
        problem, lines = reply["fault"], _FRAME.findall(reply.get("stack", ""))
        if thrown := _THROWN.search(problem):
            problem, lines = f"{thrown[1]}: {thrown[2]}", [thrown[3]]
        certain = reply.get("certain", True)
        for line in map(int, lines):
            for module, start in self._starts.items():
                if 0 < line - start <= self.texts[module].count("\n") + 3:
                    return Outcome(fault=Fault(module, line - start, problem, certain))
        return Outcome(fault=Fault(place, None, problem, certain))

    def _syntax_fault(self, place: str, reason: str) -> Fault:
        if found := re.search(r'Line (\d+): (.*?)(", "|$)', reason):
            return Fault(place, int(found[1]), f"CouchDB cannot parse it as ES2017: {found[2]}")
        if "not eval to a function" in reason:
            return Fault(place, None, "it must hold a function with no name: function (doc) {...}")
        return self.load([place]) or Fault(place, None, reason)


def _batches(cases: Sequence[Any]) -> Iterator[list[Any]]:
    batch, size = list[Any](), 0
    for case in cases:
        batch.append(case)
        size += len(orjson.dumps(case))
        if len(batch) >= _BATCH_CASES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
