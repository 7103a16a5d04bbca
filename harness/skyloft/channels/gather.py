"""Finding the documents that concern each operation, for the `plan` handler to decide on.

Ours are found by id. AeroGear's have random ids, and are found through the views.
"""

from collections import defaultdict
from collections.abc import Iterable

from skyloft.channels.ids import id_of
from skyloft.couch import Database, Json


class Gatherer:
    """Each method that is named after an operation gives a list of documents for each item."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def view(self, name: str, keys: Iterable[str]) -> dict[str, list[Json]]:
        """The documents in one of the four views, by key."""
        found = defaultdict(list)
        if unique := list(set(keys)):
            for row in self._database.page(f"channels/{name}", keys=unique):
                found[row["key"]].append(row["value"]["doc"])
        return found

    def claims(self, chids: Iterable[str]) -> dict[str, list[Json]]:
        found = self._database.fetch(id_of("claim", chid) for chid in chids)
        return defaultdict(list, {claim["chid"]: [claim] for claim in found.values()})

    def register(self, items: list[Json]) -> list[list[Json]]:
        """Nothing is looked for under a token that is `fresh` from the random generator."""
        chosen = [[] if item["fresh"] else [item["token"]] for item in items]
        by_chid = self.view("channel", (item["chid"] for item in items))
        by_token = self.view("token", (token for some in chosen for token in some))
        claims = self.claims(item["chid"] for item in items)
        # Read last, so that a channel is never missed whose claim was seen.
        ids = [
            _ids({*some, *(claim["token"] for claim in claims[item["chid"]])})
            for item, some in zip(items, chosen, strict=True)
        ]
        by_id = self._database.fetch((id for some in ids for id in some), deleted=True)
        return [
            _current(by_chid[item["chid"]] + by_token[item["token"]], by_id)
            + claims[item["chid"]]
            + _pick(by_id, some)
            for item, some in zip(items, ids, strict=True)
        ]

    def notify(self, items: list[Json]) -> list[list[Json]]:
        tokens = [item["token"] for item in items]
        by_id = self._database.fetch(_ids(tokens))
        others = self.view("token", (t for t in tokens if id_of("channel", t) not in by_id))
        acks = self.view("unacks", (doc["uaid"] for docs in others.values() for doc in docs))
        found = []
        for token in tokens:
            channels = others[token]
            theirs = [a for c in channels for a in acks[c["uaid"]] if a["chid"] == c["chid"]]
            found.append(_current(channels + theirs, by_id) + _pick(by_id, _ids([token])))
        return found

    def acknowledge(self, items: list[Json]) -> list[list[Json]]:
        """An item's `hint` is its likely token. If the ack is there, that spares the views."""
        acks = self._database.fetch(id_of("ack", i["hint"]) for i in items if i.get("hint"))
        hinted = {(ack["uaid"], ack["chid"]): [ack] for ack in acks.values()}
        by_chid = self._by_chid([i for i in items if (i["uaid"], i["chid"]) not in hinted])
        return [hinted.get((i["uaid"], i["chid"])) or by_chid[i["chid"]] for i in items]

    def remove(self, items: list[Json]) -> list[list[Json]]:
        claims = self.claims(item["chid"] for item in items)
        by_chid = self._by_chid(items)
        return [by_chid[item["chid"]] + claims[item["chid"]] for item in items]

    def _by_chid(self, items: list[Json]) -> dict[str, list[Json]]:
        found = self.view("channel", (item["chid"] for item in items))
        for acks in self.view("unacks", (item["uaid"] for item in items)).values():
            for ack in acks:
                found[ack["chid"]].append(ack)
        return found


def _ids(tokens: Iterable[str]) -> list[str]:
    return [id_of(type, token) for token in tokens for type in ("channel", "ack")]


def _pick(docs: dict[str, Json], ids: list[str]) -> list[Json]:
    return [docs[id] for id in ids if id in docs]


def _current(from_views: list[Json], by_id: dict[str, Json]) -> list[Json]:
    """Without those that were also read by id, which is the fresher source."""
    return [doc for doc in from_views if doc["_id"] not in by_id]
