"""Putting each kind of function to work, on the samples and on real documents."""

from collections.abc import Iterator
from dataclasses import replace

from skyloft.couch import Database, Json
from skyloft.design.calling import Conversation
from skyloft.design.document import VALIDATOR, views
from skyloft.design.samples import Samples
from skyloft.design.trial import Case, Findings, Trial
from skyloft.errors import CouchError, Unavailable

_ROWS = 200


class Exercise:
    """One database's trials. Samples go through all of the code, and `real` through what changed.

    `guesses` are made-up documents that only reach a branch, such as `{"type": "item"}`.
    """

    def __init__(
        self,
        trials: list[Trial],
        samples: Samples,
        real: list[Json],
        guesses: list[Json],
        findings: Findings,
    ) -> None:
        self._trials, self._samples, self._findings = trials, samples, findings
        self._real, self._guesses = real, guesses

    def validators(self) -> None:
        samples = self._samples
        refusing = set()
        for trial, place in self._functions(VALIDATOR):
            cases = [Case(_about(d), samples.write(d)) for d in samples.documents + samples.refused]
            outcomes = trial.run(place, cases)
            accepted = list(zip(samples.documents, outcomes, strict=False))
            wrong = [(doc, outcome.refused) for doc, outcome in accepted if outcome.refused]
            if wrong and (not samples.borrowed or len(wrong) == len(accepted)):
                raise trial.broken(place, f"it refuses {_about(wrong[0][0])} ({wrong[0][1]})")
            refusing |= {
                n for n, outcome in enumerate(outcomes[len(accepted) :]) if outcome.refused
            }
            self._validate_others(trial)
            if cases or self._real:
                trial.exercised.add(place)
        for number, doc in enumerate(samples.refused):
            for trial, place in self._functions(VALIDATOR):
                if not refusing or (number not in refusing and not samples.borrowed):
                    raise trial.broken(place, f"it does not refuse {_about(doc)}")

    def calls(self) -> None:
        for trial, place in self._functions("updates/"):
            for call in self._calls_of(trial, place):
                Conversation(self._trials, self._samples).hold(trial, place, call)
                trial.exercised.add(place)

    def documents(self) -> None:
        """Give every document to each map, filter, show and handler."""
        for trial, place in self._functions("views/", "filters/", "shows/", "updates/"):
            if place.endswith("/map"):
                trial.run(place, self._cases(trial, place), frozen=True)
            elif not place.startswith("views/"):
                self._request_each(trial, place)

    def views(self, scratch: Database) -> None:
        """Read each view for real, and give its rows to its reducer and to the lists."""
        for trial in self._trials:
            for view in views(trial.change.wanted):
                place, name = f"views/{view}", f"{trial.design.name}/{view}"
                rows = scratch.page(name, reduce=False, limit=_ROWS)
                if not rows and name in self._samples.views:
                    raise trial.broken(f"{place}/map", "it finds nothing in the sample documents")
                if rows:
                    trial.exercised |= {f"{place}/map", f"{place}/reduce"}
                    self._reduce(trial, scratch, name, f"{place}/reduce", rows)
                    self._list(trial, rows)

    def _functions(self, *starts: str) -> Iterator[tuple[Trial, str]]:
        for trial in self._trials:
            yield from ((trial, p) for p in trial.probe.functions if p.startswith(starts))

    def _cases(self, trial: Trial, place: str) -> list[Case]:
        """The documents for a function, each as the only argument."""
        cases = [Case(_about(doc), [doc]) for doc in self._samples.documents]
        if place in trial.changed:
            cases += [Case(f"the document {doc['_id']!r}", [doc], real=True) for doc in self._real]
            cases += [Case(f"a document like {doc}", [doc], guessed=True) for doc in self._guesses]
        return cases

    def _calls_of(self, trial: Trial, place: str) -> list[Json]:
        name = f"{trial.design.name}/{place.removeprefix('updates/')}"
        return [call for call in self._samples.calls if call.get("handler") == name]

    def _validate_others(self, trial: Trial) -> None:
        """As a new document, as an edit by a mere member, and as a deletion."""
        write, member = self._samples.write, self._samples.member
        cases = self._cases(trial, VALIDATOR)
        new = [replace(case, arguments=write(*case.arguments)) for case in cases]
        outcomes = trial.run(VALIDATOR, new)
        refused = [(c, o) for c, o in zip(new, outcomes, strict=True) if c.real and o.refused]
        if refused:
            self._findings.warnings.append(
                f"{trial.design.origin(VALIDATOR)} would refuse {len(refused)} of the "
                f"{len(self._real)} real documents tried, such as {refused[0][0].about}: "
                f"{refused[0][1].refused}"
            )
        edits = []
        for case in cases:
            [doc] = case.arguments
            gone = {"_id": doc.get("_id"), "_deleted": True}
            edits.append(Case(f"an edit of {case.about}", write(doc, doc, member), case.real, True))
            edits.append(Case(f"the deletion of {case.about}", write(gone, doc), case.real, True))
        trial.run(VALIDATOR, edits)

    def _request_each(self, trial: Trial, place: str) -> None:
        cases = self._cases(trial, place)
        if not place.startswith("filters/"):
            cases.append(Case("no document", [None], guessed=True))
        for call in self._calls_of(trial, place) or [{"body": {}}]:
            asked = []
            for case in cases:
                id = (case.arguments[0] or {}).get("_id")
                request = self._samples.request(trial.design.name, place, call, id)
                asked.append(replace(case, arguments=[*case.arguments, request], guessed=True))
            outcomes = zip(cases, trial.run(place, asked), strict=True)
            # A handler's work depends on its request, which only a sample call can supply.
            if not place.startswith("updates/") and any(
                o.value for c, o in outcomes if not c.guessed
            ):
                trial.exercised.add(place)

    def _reduce(
        self, trial: Trial, scratch: Database, view: str, place: str, rows: list[Json]
    ) -> None:
        if place in trial.probe.functions:
            keys, values = [[row["key"], row["id"]] for row in rows], [row["value"] for row in rows]
            first = Case("the rows of its view", [keys, values, False], real=True)
            [outcome] = trial.run(place, [first], values=True)
            trial.run(place, [Case("a rereduce", [None, [outcome.value] * 2, True], real=True)])
        elif place in trial.probe.texts and trial.edited & {place, place[:-6] + "map"}:
            try:
                value = scratch.page(view)[0]["value"]
            except (CouchError, Unavailable) as error:
                value = {"error": "builtin_reduce_error", "reason": error}
            if isinstance(value, dict) and value.get("error") == "builtin_reduce_error":
                raise trial.broken(place, f"it fails on the rows of its view: {value['reason']}")

    def _list(self, trial: Trial, rows: list[Json]) -> None:
        for place in trial.probe.functions:
            if place.startswith("lists/"):
                head = {"total_rows": len(rows), "offset": 0}
                request = self._samples.request(trial.design.name, place, {})
                case = Case("the rows of a view", [head, request], guessed=True)
                if not trial.run(place, [case], rows=rows)[0].fault:
                    trial.exercised.add(place)


def _about(doc: Json) -> str:
    return f"the sample {doc['_id']!r}"
