"""Setting, showing, importing and removing configurations."""

import hashlib
import json
import time
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

import orjson

from skyloft.archive.configurations import describing, syntax
from skyloft.archive.configurations.catalogue import LEASE_SECONDS, TYPES, catalogue_of
from skyloft.archive.configurations.records import FlightName, Report
from skyloft.archive.configurations.reparse import Progress, Reparser
from skyloft.archive.configurations.reporting import report
from skyloft.archive.records import Outcome
from skyloft.couch import Database, Json
from skyloft.errors import Conflict, SkyloftError
from skyloft.policy import FIELDS_PREFIX
from skyloft.retry import attempts
from skyloft.times import aware, rfc3339

_NOT_CONTENT = ("_rev", "_revisions", "_conflicts", "_attachments")


class Configurations:
    """An archive's payload configurations. Changing them needs an admin or a parser.

    `progress` is told how many stored sentences have been parsed again, and of how many.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._catalogue = catalogue_of(database)
        self._reparser = Reparser(database)

    def set(
        self,
        payload: str,
        fields: str | Sequence[str],
        since: datetime | None = None,
        *,
        whole: bool = False,
        checksum: str | None = None,
        progress: Progress | None = None,
        wait: bool = True,
    ) -> Report:
        """Name the fields after the altitude, or with `whole` all after the payload's name.

        It replaces the names that were set with the same `since`. Without `wait`, the stored
        sentences are left to the parsing service.
        """
        payload = _payload_name(payload)
        sentence = {"protocol": describing.NAMED, "callsign": payload}
        sentence |= syntax.read(fields if isinstance(fields, str) else ",".join(fields), whole)
        doc = {
            "_id": _id_for(payload, since),
            "type": "payload_configuration",
            "name": payload,
            "time_created": rfc3339(datetime.now(UTC)),
            "transmissions": [],
            "sentences": [sentence | ({"checksum": checksum} if checksum else {})],
        } | ({"since": _second(since)} if since else {})
        if wait:
            self._reparser.claim()
        if not (outcome := self.add([doc])[0]).ok:
            raise SkyloftError(str(outcome.reason).removeprefix("sentences[0]."))
        if wait:
            self.apply(progress, [payload])
        return report(self._database, self._catalogue.exact(), payload, _id_for(payload, since))

    def show(self, payload: str) -> Report:
        """A payload's configurations, its latest sentence as parsed, and those that failed."""
        return report(self._database, self._catalogue.exact(), _payload_name(payload))

    def remove(
        self, payload: str, since: datetime | None = None, *, progress: Progress | None = None
    ) -> int:
        """Remove a payload's configurations, or the one that begins at `since`; say how many."""
        payload = _payload_name(payload)
        ids = [
            doc["_id"]
            for doc in self._catalogue.exact().configurations.get(payload, ())
            if not since or doc["_id"] == _id_for(payload, since)
        ]
        # An earlier removal may have been cut short.
        if ids or payload in self._reparser.swept.get({}):
            self._reparser.claim()
            for attempt in attempts(Conflict):
                with attempt:
                    self._take_out(payload, ids)
            self.apply(progress, [payload])
        return len(ids)

    def add(self, docs: Sequence[Json]) -> list[Outcome]:
        """Store habitat's configurations and flights. `apply` then parses the stored sentences."""
        contents = [_content(doc) for doc in docs]
        outcomes = [_refusal(doc) for doc in contents]
        for attempt in attempts(Conflict):
            with attempt:
                self._store(contents, outcomes)
        self._catalogue.exact()
        return [outcome for outcome in outcomes if outcome]

    def apply(self, progress: Progress | None = None, payloads: Collection[str] = ()) -> None:
        """Parse again the sentences of `payloads`, and of any whose configurations have changed."""
        time.sleep(LEASE_SECONDS)
        self._reparser.sweep(payloads, progress)

    def units(self, payload: str, at_ms: int | None = None) -> dict[str, str]:
        """The sensor fields in order, with their units: at a time, or else of all times."""
        contents = self._catalogue.recent()
        docs = describing.in_order(contents.configurations.get(payload, []))
        if docs and at_ms is not None and not contents.sole_version(payload):
            body = {"configurations": contents.for_parser([payload]), "payload": payload}
            chosen = self._database.call("archive", "parse", body | {"time": at_ms})["chosen"]
            docs = [doc for doc in docs if doc["_id"] == chosen]
        return {name: unit for doc in docs for name, unit in describing.units(doc, payload).items()}

    def decode(self, raws: Sequence[str]) -> Json:
        """What the `read` handler says of sentences in base64, with their configurations' help."""
        contents = self._catalogue.recent()
        docs = contents.for_parser(contents.named_in(raws))
        body = {"sentences": raws} | ({"configurations": docs} if docs else {})
        reply: Json = self._database.call("archive", "read", body)
        return reply

    def flight_names(self, payload: str) -> list[FlightName]:
        """The imported flights that a payload is listed in, the least preferred first."""
        flights = self._catalogue.recent().flights.get(payload, [])
        return [describing.flight_name(f) for f in sorted(flights, key=lambda f: f["approved"])]

    def _store(self, docs: list[Json], outcomes: list[Outcome | None]) -> None:
        """Fill in the missing outcomes, and raise if any still is."""
        left = [place for place, outcome in enumerate(outcomes) if not outcome]
        stored = self._database.fetch(docs[place]["_id"] for place in left)
        writes: dict[str, tuple[int, Json]] = {}
        for place in left:
            doc, id = docs[place], docs[place]["_id"]
            old = stored.get(id)
            if id in writes:
                continue
            if old and _content(old) == doc:
                outcomes[place] = Outcome("unchanged", id, old["_rev"])
            else:
                writes[id] = place, doc | ({"_rev": old["_rev"]} if old else {})
        rows = self._database.save([doc for _, doc in writes.values()])
        for (id, (place, _)), row in zip(writes.items(), rows, strict=True):
            if "error" not in row:
                outcomes[place] = Outcome("updated" if id in stored else "created", id, row["rev"])
            elif row["error"] != "conflict":
                outcomes[place] = Outcome("refused", error="forbidden", reason=row["reason"])
        if not all(outcomes):
            raise Conflict(409, "conflict", "others kept changing the same configuration")

    def _take_out(self, payload: str, ids: list[str]) -> None:
        """Every revision goes, or a hidden one would take over. Other payloads' sentences stay."""
        writes = []
        for doc in (leaf for leaves in self._database.leaves(ids) for leaf in leaves):
            if own := describing.sentences(doc, payload):
                others = [sentence for sentence in doc["sentences"] if sentence not in own]
                gone = {"_id": doc["_id"], "_rev": doc["_rev"], "_deleted": True}
                writes.append(doc | {"sentences": others} if others else gone)
        for row in self._database.save(writes):
            if row.get("error") == "conflict":
                raise Conflict(409, "conflict", row["reason"])
            if "error" in row:
                raise SkyloftError(row["reason"])


def _payload_name(text: str) -> str:
    name = text.strip().lstrip("$")
    if not (name and name.isascii() and name.isprintable() and set(name).isdisjoint("$,;*")):
        raise SkyloftError(f"{text!r} is no payload's name; give what follows $$, such as OAK1")
    return name


def _second(since: datetime) -> str:
    return rfc3339(aware(since).replace(microsecond=0))


def _id_for(payload: str, since: datetime | None) -> str:
    return FIELDS_PREFIX + payload + (f",{_second(since)}" if since else "")


def _content(doc: Json) -> Json:
    """One with no id gets it from what it says, so that importing it twice stores it once."""
    content = {key: value for key, value in doc.items() if key not in _NOT_CONTENT}
    text = json.dumps(content, sort_keys=True, default=float).encode()
    return {"_id": hashlib.sha256(text).hexdigest()[:32], **json.loads(text)}


def _refusal(doc: Json) -> Outcome | None:
    """CouchDB would refuse a whole batch for these, before the validator could name one."""
    reason = None
    if doc.get("type") not in TYPES:
        reason = f"type must be {' or '.join(TYPES)}"
    elif not isinstance(doc["_id"], str) or doc["_id"][:1] in {"", "_"}:
        reason = "_id must be text that does not start with _"
    elif special := [key for key in doc if key.startswith("_") and key != "_id"]:
        reason = f"{special[0]} is not a field of a {doc['type']}"
    else:
        try:
            orjson.dumps(doc)
        except TypeError as error:
            reason = f"the document cannot be stored: {error}"
    return Outcome("refused", error="bad_request", reason=reason) if reason else None
