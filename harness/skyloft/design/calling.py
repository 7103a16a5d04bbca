"""A handler's sample call, made as a client would: through redirects and past the validator."""

from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from skyloft.couch import Json
from skyloft.design.document import VALIDATOR
from skyloft.design.samples import Samples
from skyloft.design.trial import Case, Trial

_MOST_REDIRECTS = 30


class Conversation:
    """It starts from the sample documents, so no call depends on another."""

    def __init__(self, trials: list[Trial], samples: Samples) -> None:
        self._trials, self._samples = trials, samples
        self._stored = {doc["_id"]: {"_rev": "1-0"} | doc for doc in samples.documents}

    def hold(self, trial: Trial, place: str, call: Json) -> None:
        """Raise `BrokenDesign` unless the last answer has the status that the sample expects."""
        for _ in range(_MOST_REDIRECTS):
            request = self._samples.request(trial.design.name, place, call, call.get("id"))
            old = self._stored.get(call.get("id"))
            case = Case("its sample call", [old, request], guessed=self._samples.borrowed)
            [outcome] = trial.run(place, [case], values=True)
            if self._samples.borrowed:
                return
            if outcome.refused:
                raise trial.broken(
                    place,
                    f"it throws {outcome.refused!r} on its sample call, which CouchDB answers with "
                    "500; return [null, {code: 400, json: ...}] instead",
                )
            status, reply = self._answer(trial, place, old, outcome.value)
            if status == call.get("status") or not (onward := _redirect(trial, status, reply)):
                break
            place, call = onward[0], call | onward[1]
        else:
            raise trial.broken(place, "it redirects its sample call for ever")
        if status != call["status"] if "status" in call else status >= 400:
            raise trial.broken(place, f"it answers its sample call with {status}: {reply}")

    def _answer(self, trial: Trial, place: str, old: Json | None, returned: Any) -> tuple[int, Any]:
        doc, reply = [*(returned if isinstance(returned, list) else ()), None, None][:2]
        has_id = isinstance(doc, dict) and isinstance(doc.get("_id"), str)
        if not isinstance(reply, dict | str) or not (doc is None or has_id):
            raise trial.broken(place, "it must return [a document with an _id or null, a response]")
        if doc and (refusal := self._save(doc, old)):
            return refusal
        return (isinstance(reply, dict) and reply.get("code")) or (201 if doc else 200), reply

    def _save(self, doc: Json, old: Json | None) -> tuple[int, str] | None:
        case = Case("what a sample call writes", self._samples.write(doc, old))
        for trial in self._trials:
            if VALIDATOR in trial.probe.functions:
                [verdict] = trial.run(VALIDATOR, [case])
                if verdict.refused:
                    return verdict.status, f"the validator says {verdict.refused}"
        self._stored.pop(doc["_id"], None)
        if not doc.get("_deleted"):
            self._stored[doc["_id"]] = doc | {"_rev": "2-0"}
        return None


def _redirect(trial: Trial, status: int, reply: Any) -> tuple[str, Json] | None:
    """The place, id and query, if the answer leads on to a handler of the same design document."""
    if status not in (307, 308):
        return None
    url = urlsplit(reply.get("headers", {}).get("Location", ""))
    name, _, id = url.path.partition(f"/_design/{trial.design.name}/_update/")[2].partition("/")
    if (place := f"updates/{name}") not in trial.probe.functions:
        return None
    return place, {"id": unquote(id) or None, "query": dict(parse_qsl(url.query, True))}
