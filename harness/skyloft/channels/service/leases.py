"""Taking channels from devices that stay away.

A channel that a device registered over its WebSocket is `leased`, which its claim records. No other
is ever taken. A `device` document holds the time at which the device was last `seen`.
"""

import itertools
import time
from collections.abc import Iterable

from skyloft.channels import batch
from skyloft.channels.gather import Gatherer
from skyloft.channels.ids import id_of
from skyloft.couch import Database, Json
from skyloft.retry import until_settled


class Leases:
    def __init__(self, database: Database, expire: float) -> None:
        self._database = database
        self._gatherer = Gatherer(database)
        self._expire = expire
        #: The seconds between renewals for connected devices, and between looks for the expired.
        self.period = min(expire / 10, 3_600)

    def devices(self, uaids: Iterable[str]) -> dict[str, bool]:
        """For each of these that has ever had a lease, whether it still has."""
        ids = {id_of("device", uaid): uaid for uaid in uaids}
        docs = self._database.fetch(ids, deleted=True)
        return {
            ids[id]: not (doc.get("_deleted") or doc.get("expired")) for id, doc in docs.items()
        }

    def renew(self, connected: dict[str, bool]) -> None:
        """A connected device is noted as seen until after its next renewal, in case of a crash."""

        def save(uaids: list[str]) -> list[str]:
            stored = self._database.fetch(id_of("device", uaid) for uaid in uaids)
            docs = []
            for uaid in uaids:
                id, seen = id_of("device", uaid), time.time() + 2 * self.period * connected[uaid]
                doc = {"_id": id, "type": "device", "uaid": uaid, "seen": int(seen * 1000)}
                docs.append(doc | ({"_rev": stored[id]["_rev"]} if id in stored else {}))
            rows = self._database.save(docs)
            return [uaid for uaid, row in zip(uaids, rows, strict=True) if "error" in row]

        until_settled(save, list(connected))

    def release(self, channels: list[Json]) -> list[Json]:
        """Remove those of these channels that are leased, and return them."""
        claims = self._gatherer.claims(channel["chid"] for channel in channels)
        leased = [
            channel
            for channel in channels
            if any(
                c.get("leased") and c["token"] == channel["token"] for c in claims[channel["chid"]]
            )
        ]
        items = ({"uaid": channel["uaid"], "chid": channel["chid"]} for channel in leased)
        batch.run(self._database, "remove", items)
        return leased

    def reap(self) -> int:
        """Take the channels of every device that has been away too long; return how many."""
        limit = (time.time() - self._expire) * 1000
        first, last = id_of("device", ""), id_of("device", "\x7f")
        rows = self._database.rows("_all_docs", startkey=first, endkey=last, include_docs=True)
        overdue = (row["doc"] for row in rows if row["doc"] and row["doc"]["seen"] < limit)
        taken = 0
        while docs := list(itertools.islice(overdue, batch.BATCH)):
            # The mark conflicts with a device that has just come back, which is then left alone.
            saved = self._database.save([doc | {"expired": True} for doc in docs])
            marked = {d["uaid"]: row for d, row in zip(docs, saved, strict=True) if "rev" in row}
            channels = self._gatherer.view("uaid", marked).values()
            taken += len(self.release([channel for some in channels for channel in some]))
            self._database.save(
                [{"_id": r["id"], "_rev": r["rev"], "_deleted": True} for r in marked.values()]
            )
        return taken
