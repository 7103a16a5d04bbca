"""The ordinary documents in `_docs`.

They follow the source only for as long as nobody has edited them in the database, so a deploy
never loses what a user wrote.
"""

from dataclasses import dataclass, field

from skyloft.couch import Json
from skyloft.design.change import Change, essence
from skyloft.design.history import fingerprint
from skyloft.design.ledger import Ledger


@dataclass
class Seeding:
    ledger: Ledger
    changes: list[Change] = field(default_factory=list)
    #: Those that changed in the source, but that somebody has edited in the database too.
    kept: list[Change] = field(default_factory=list)

    def write(self) -> None:
        for change in self.changes:
            change.write()
        if self.changes:
            self.ledger.save()


def plan(ledger: Ledger, docs: list[Json], *, exists: bool, remove: bool) -> Seeding:
    """`ledger` is brought to what it will be after `write`."""
    seeding, nothing = Seeding(ledger), fingerprint(None)
    wanted = {doc["_id"]: doc for doc in docs}
    for id in sorted(wanted.keys() | (ledger.seeds if remove else ())):
        stored = ledger.database.get(id, attachments=True) if exists else None
        change = Change(ledger.database, id, stored, wanted.get(id))
        live, new = fingerprint(essence(stored)), fingerprint(essence(change.wanted))
        deployed = ledger.seeds.get(id, nothing)
        if live not in (new, deployed):
            seeding.kept += [change] if new not in (deployed, nothing) else []
            continue
        seeding.changes += [change] if live != new else []
        ledger.seeds[id] = new
        if new == nothing:
            del ledger.seeds[id]
    return seeding
