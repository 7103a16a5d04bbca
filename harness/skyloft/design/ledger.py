"""What a project has done in a database that its design documents do not show.

Any member can write a `_local` document, so this one holds only ids and hashes, and never anything
that a deploy would put in a design document.
"""

from dataclasses import dataclass, field

from skyloft.couch import Database
from skyloft.design.history import fingerprint


@dataclass
class Ledger:
    database: Database
    project: str
    #: The design documents that were removed, whose tombstones `rollback` reads.
    removed: list[str] = field(default_factory=list)
    #: A hash of each document from `_docs`, as it was deployed.
    seeds: dict[str, str] = field(default_factory=dict)

    @property
    def _id(self) -> str:
        return f"_local/skyloft-{fingerprint(self.project)[:16]}"

    def load(self) -> None:
        stored = self.database.get(self._id) or {}
        self.removed, self.seeds = stored.get("removed", []), stored.get("seeds", {})

    def save(self) -> None:
        stored = self.database.get(self._id) or {"_id": self._id}
        self.database.put(stored | {"removed": self.removed, "seeds": self.seeds})
