"""Finding the documents that concern each operation, for the `plan` handler to decide on.

Ours are found by id. AeroGear's have random ids, and are found through the views.
"""

from collections import defaultdict
from collections.abc import Iterable

from skyloft.couch import Database, Json


class Gatherer:
    """Each public method gives a list of documents for each of its items."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def view(self, name: str, keys: Iterable[str]) -> dict[str, list[Json]]:
        """The documents in one of the four views, by key."""
        found = defaultdict(list)
        if unique := list(set(keys)):
            for row in self._database.page(f"channels/{name}", keys=unique):
                found[row["key"]].append(row["value"]["doc"])
        return found

    def register(self, items: list[Json]) -> list[list[Json]]:
        by_chid = self.view("channel", (item["chid"] for item in items))
        by_token = self.view("token", (item["token"] for item in items))
        claims = self._database.fetch(f"chid:{item['chid']}" for item in items)
        # Read last, so that a channel is never missed whose claim was seen.
        tokens = [
            {item["token"], claims.get(f"chid:{item['chid']}", item)["token"]} for item in items
        ]
        ids = [[f"{kind}:{t}" for t in pair for kind in ("channel", "ack")] for pair in tokens]
        by_id = self._database.fetch((id for some in ids for id in some), deleted=True)
        return [
            _current(by_chid[item["chid"]] + by_token[item["token"]], by_id)
            + _pick(claims, [f"chid:{item['chid']}"])
            + _pick(by_id, some)
            for item, some in zip(items, ids, strict=True)
        ]

    def notify(self, items: list[Json]) -> list[list[Json]]:
        ids = [[f"channel:{item['token']}", f"ack:{item['token']}"] for item in items]
        by_id = self._database.fetch(id for pair in ids for id in pair)
        others = self.view(
            "token", (i["token"] for i in items if f"channel:{i['token']}" not in by_id)
        )
        acks = self.view("unacks", (doc["uaid"] for docs in others.values() for doc in docs))
        found = []
        for item, pair in zip(items, ids, strict=True):
            channels = others[item["token"]]
            theirs = [a for c in channels for a in acks[c["uaid"]] if a["chid"] == c["chid"]]
            found.append(_current(channels + theirs, by_id) + _pick(by_id, pair))
        return found

    def acknowledge(self, items: list[Json]) -> list[list[Json]]:
        channels = self.view("channel", (item["chid"] for item in items))
        acks = self.view("unacks", (item["uaid"] for item in items))
        by_chid = defaultdict(list, channels)
        for ack in (ack for docs in acks.values() for ack in docs):
            by_chid[ack["chid"]].append(ack)
        return [by_chid[item["chid"]] for item in items]

    def remove(self, items: list[Json]) -> list[list[Json]]:
        claims = self._database.fetch(f"chid:{item['chid']}" for item in items)
        return [
            docs + _pick(claims, [f"chid:{item['chid']}"])
            for item, docs in zip(items, self.acknowledge(items), strict=True)
        ]


def _pick(docs: dict[str, Json], ids: list[str]) -> list[Json]:
    return [docs[id] for id in ids if id in docs]


def _current(from_views: list[Json], by_id: dict[str, Json]) -> list[Json]:
    """Without those that were also read by id, which is the fresher source."""
    return [doc for doc in from_views if doc["_id"] not in by_id]
