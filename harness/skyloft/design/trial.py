"""One design document on trial: running its functions, and judging what they do."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from skyloft.couch import Database
from skyloft.design import lexing
from skyloft.design.change import Change
from skyloft.design.document import Design, Origin
from skyloft.design.probe import Fault, Outcome, Probe
from skyloft.errors import SkyloftError

_COMMON_GLOBALS = ["emit", "require", "parseInt", "parseFloat", "isNaN", "isFinite", "getRow"]


class BrokenDesign(SkyloftError):
    def __init__(self, origin: Origin, problem: str) -> None:
        where = f" at line {origin.line}" if origin.line else ""
        problem = " ".join(problem.split())[:400]
        super().__init__(f"{origin.file} is broken{where}, so nothing was deployed: {problem}")
        self.origin = origin
        self.problem = problem


@dataclass
class Findings:
    #: The changed functions that no sample and no real document put to work.
    unexercised: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Case:
    """`real` input comes from the database. With `guessed` input, only a certain fault counts."""

    about: str
    arguments: list[Any]
    real: bool = False
    guessed: bool = False


class Trial:
    def __init__(self, scratch: Database, design: Design, change: Change, findings: Findings):
        self.design, self.change = design, change
        self._scratch, self._findings = scratch, findings
        self.probe = Probe(scratch, f"probe-{id(self)}", design.document())
        self.edited = change.edited()
        #: The functions whose own text, or that of one of their modules, is new.
        self.changed = [p for p, uses in self.probe.uses.items() if self.edited.intersection(uses)]
        self.exercised: set[str] = set()

    def broken(self, place: str, problem: str, line: int | None = None) -> BrokenDesign:
        return BrokenDesign(self.design.origin(place, line), problem)

    def inspect(self) -> None:
        """Compile and load the changed code, and look for calls of functions that do not exist."""
        probe = self.probe
        modules = {place for function in self.changed for place in probe.uses[function][1:]}
        for place in self.changed:
            self._raise(probe.compile(place))
        self._raise(probe.load(sorted(modules)))
        places = sorted(self.edited.intersection([*self.changed, *modules]))
        calls = {place: lexing.undeclared_calls(probe.texts[place]) for place in places}
        missing = probe.missing([name for names in calls.values() for name in names])
        for place, names in calls.items():
            for name in filter(missing.__contains__, names):
                self._judge_call(place, name, names[name])

    def run(self, place: str, cases: Sequence[Case], **options: Any) -> list[Outcome]:
        """Raise `BrokenDesign` for the first fault that counts."""
        outcomes = self.probe.run(place, [case.arguments for case in cases], **options)
        faults = [
            (case, outcome.fault)
            for case, outcome in zip(cases, outcomes, strict=True)
            if outcome.fault and (outcome.fault.certain or not case.guessed)
        ]
        if not faults:
            return outcomes
        before = [Outcome()] * len(faults)
        if self._live and place in self._live.functions:
            before = self._live.run(place, [case.arguments for case, _ in faults], **options)
        for (case, fault), live in zip(faults, before, strict=True):
            # An odd document that the live code fails on too must not block every deploy.
            if not (case.real and live.fault):
                raise self.broken(fault.place, f"{fault.problem}, on {case.about}", fault.line)
        case, fault = faults[0]
        self._findings.warnings.append(
            f"{self.design.origin(fault.place, fault.line)} fails on {case.about}, "
            f"as the live code does: {fault.problem}"
        )
        return outcomes

    @cached_property
    def _live(self) -> Probe | None:
        return (
            Probe(self._scratch, f"live-{id(self)}", live) if (live := self.change.live) else None
        )

    def _raise(self, fault: Fault | None) -> None:
        if fault:
            raise self.broken(fault.place, fault.problem, fault.line)

    def _judge_call(self, place: str, name: str, line: int) -> None:
        """A library may call what only a browser has, in code that never runs here."""
        texts = self.probe.texts
        pasted = self.design.origin(place, line).file != self.design.origin(place).file
        in_library = pasted or place not in self.probe.functions
        if in_library and (
            "." in name or not lexing.resembles(name, texts[place], _COMMON_GLOBALS)
        ):
            return
        if not any(lexing.assigns_global(text, name) for text in texts.values()):
            raise self.broken(place, f"it calls {name}, which is not defined", line)
