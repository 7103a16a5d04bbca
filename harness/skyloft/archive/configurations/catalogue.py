"""A copy of an archive's configurations and flights, which keeps itself up to date.

Asking a view would make every batch wait for the index. So the view is read as it stands, and what
has happened since comes from the changes feed, which is cheap when it carries no documents.
"""

import binascii
import hashlib
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from weakref import WeakKeyDictionary

import orjson

from skyloft.couch import Database, Follower, Json
from skyloft.policy import INFO_PREFIX

TYPES = ("payload_configuration", "flight")
#: A writer looks again when its copy is this old, so after this long every writer knows a change.
LEASE_SECONDS = 0.2

_PAGE = 5_000
_OTHER_TYPES_ID = re.compile(rf"[0-9a-f]{{64}}$|_design/|{INFO_PREFIX}")
_PAYLOAD = re.compile(r"\$\$([^$,;*]+)")
_UNUSED_BY_PARSER = ("_rev", "transmissions", "metadata", "aprs")


def digest(value: object) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:12]


def names_in(text: str) -> set[str]:
    """Every payload that a sentence could be from. Which it is, is for the parser to say."""
    return set(_PAYLOAD.findall(text))


def for_parser(doc: Json) -> Json:
    """The version leaves out the time of making, so that the same command gives it at any site."""
    used = {key: value for key, value in doc.items() if key not in _UNUSED_BY_PARSER}
    if "sentences" in doc:
        used["version"] = digest([doc["_id"], doc["sentences"]])
    return used


class Contents:
    """The documents at one moment."""

    def __init__(self, docs: dict[str, Json]) -> None:
        self.docs = docs
        #: The configurations that describe each payload, and the flights that it takes part in.
        self.configurations: dict[str, list[Json]] = {}
        self.flights: dict[str, list[Json]] = {}
        payloads: dict[str, set[str]] = defaultdict(set)
        for id, doc in sorted(docs.items()):
            payloads[id] = {sentence["callsign"] for sentence in doc.get("sentences", ())}
            for payload in payloads[id]:
                self.configurations.setdefault(payload, []).append(doc)
        for _, doc in sorted(item for item in docs.items() if item[1]["type"] == "flight"):
            listed = (payloads[id] for id in doc.get("payloads", ()))
            for payload in set(doc.get("aprs", {}).get("payloads", ())).union(*listed):
                self.flights.setdefault(payload, []).append(doc)

    def named_in(self, raws: Iterable[str]) -> set[str]:
        """The configured payloads that these sentences, in base64, could be from."""
        if not self.configurations:
            return set()
        texts = []
        for raw in raws:
            with suppress(ValueError):  # The handler refuses it.
                texts.append(binascii.a2b_base64(raw))
        return names_in(b",".join(texts).decode("latin-1")) & self.configurations.keys()

    def for_parser(self, payloads: Iterable[str]) -> list[Json]:
        """What the handlers need to parse these payloads' sentences."""
        docs = {
            doc["_id"]: doc
            for payload in payloads
            if payload in self.configurations
            for doc in self.configurations[payload] + self.flights.get(payload, [])
        }
        return [for_parser(doc) for doc in docs.values()]

    def sole_version(self, payload: str) -> str | None:
        """The version that parses all of a payload's sentences, whatever their time."""
        docs = self.configurations.get(payload, ())
        return for_parser(docs[0])["version"] if len(docs) == 1 and "since" not in docs[0] else None


class Catalogue:
    """Safe to share between threads."""

    def __init__(self, database: Database) -> None:
        # An object of its own, or `catalogue_of` would keep the caller's alive for ever.
        self._database = Database(database.couch, database.name)
        self._contents = Contents({})
        self._feed: Follower | None = None
        self._expires = 0.0
        self._lock = threading.Lock()

    def recent(self) -> Contents:
        """The contents a moment ago. It takes a bounded time, however much has been written."""
        with self._lock:
            if time.monotonic() >= self._expires and self._advance():
                # Too much is waiting to read now. Whoever changes a configuration updates the view.
                self._read_view()
            return self._contents

    def exact(self) -> Contents:
        """The contents now."""
        with self._lock:
            while self._advance():
                pass
            return self._contents

    def _advance(self) -> int:
        """Take in one page of changes, and say how many more there are."""
        started = time.monotonic()
        self._feed = self._feed or Follower(self._database, self._read_view(), _PAGE)
        page = self._feed.peek()
        self._load(row["id"] for row in page.rows if not _OTHER_TYPES_ID.match(row["id"]))
        self._feed.since = page.end
        self._expires = started + LEASE_SECONDS
        return page.pending if page.rows else 0

    def _read_view(self) -> str:
        """Returns the place in the changes feed that the view has reached."""
        view = "/_design/archive/_view/configurations"
        reply = self._database.request("GET", view, params={"update": False, "update_seq": True})
        known = {id: doc["_rev"] for id, doc in self._contents.docs.items()}
        listed = {row["id"]: row["value"] for row in reply["rows"]}
        self._load({id for id, _ in known.items() ^ listed.items()})
        return str(reply["update_seq"])

    def _load(self, ids: Iterable[str]) -> None:
        changed = set(ids)
        fetched = self._database.fetch(changed)
        docs = {id: doc for id, doc in self._contents.docs.items() if id not in changed}
        docs |= {id: doc for id, doc in fetched.items() if doc.get("type") in TYPES}
        if docs != self._contents.docs:
            self._contents = Contents(docs)


_catalogues: WeakKeyDictionary[Database, Catalogue] = WeakKeyDictionary()


def catalogue_of(database: Database) -> Catalogue:
    """The one that every user of this `Database` shares."""
    return _catalogues.get(database) or _catalogues.setdefault(database, Catalogue(database))
