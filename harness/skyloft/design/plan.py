"""What a deploy would change. Making a plan writes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from skyloft.couch import Couch, Database, Json
from skyloft.design import access, history, seeds, stage
from skyloft.design.access import SecurityChange
from skyloft.design.change import Change
from skyloft.design.layout import RENDERED
from skyloft.design.ledger import Ledger
from skyloft.design.project import UNNAMED, Part, Project
from skyloft.errors import CouchError, NotFound, SkyloftError

NEEDS_ADMIN = "deploying needs a server admin's name and password in the address"


@dataclass
class Plan:
    #: Under the name that it has on this server.
    project: Project
    security: list[SecurityChange] = field(default_factory=list)
    #: Every design document of the project, changed or not, and those that it had before.
    designs: list[Change] = field(default_factory=list)
    seedings: list[seeds.Seeding] = field(default_factory=list)
    #: The design documents whose staged copies an interrupted deploy left behind.
    unfinished: list[Change] = field(default_factory=list)

    def changed(self) -> list[SecurityChange | Change]:
        documents = [change for seeding in self.seedings for change in seeding.changes]
        changes: list[SecurityChange | Change] = [*self.security, *self.designs, *documents]
        return [change for change in changes if change.changes]

    def rebuilt(self) -> list[str]:
        return [change.name for change in self.designs if change.rebuilds]

    def diff(self) -> Iterator[str]:
        for change in self.changed():
            yield from change.diff()

    def latest(self) -> history.Note:
        notes = (change.note for change in self.designs)
        return history.latest(note for note in notes if note.project == self.project.name)


def plan(couch: Couch, project: Project) -> Plan:
    surveys = [_Survey(Database(couch, part.name), part) for part in project.parts.values()]
    found = Plan(_inherit_name(project, surveys))
    for survey in surveys:
        survey.add_to(found)
    last = found.latest()
    if project.all_databases and last.env == project.config.env:
        in_use = {part.name for part in project.parts.values()}
        # A database that has left the project loses its design documents, and keeps its data.
        for key, name in last.databases.items():
            if key not in project.parts and name not in in_use:
                _Survey(Database(couch, name), Part(name, [])).add_to(found, departed=True)
    return found


def _inherit_name(project: Project, surveys: list["_Survey"]) -> Project:
    """A project with no name is known by its folder, or else by the documents that it replaces."""
    names = (change.note.project for survey in surveys for change in survey.wanted)
    if project.name.startswith(UNNAMED):
        return replace(
            project, name=next((n for n in names if n.startswith(UNNAMED)), project.name)
        )
    return project


class _Survey:
    """What one database holds."""

    def __init__(self, database: Database, part: Part) -> None:
        self._database, self._part = database, part
        self._security = self._read_security()
        self._exists = self._security is not None
        self._listed: dict[str, Json] = {}
        if self._exists:
            ends = {"startkey": "_design/", "endkey": "_design0"}
            listing = database.request("GET", "/_all_docs", params={"include_docs": True, **ends})
            self._listed = {row["id"]: row["doc"] for row in listing["rows"] if row["doc"]}
        self.wanted = [self._change(design.id, design.document()) for design in part.designs]

    def add_to(self, plan: Plan, *, departed: bool = False) -> None:
        project, database = plan.project, self._database
        ledger = Ledger(database, project.name)
        if self._exists:
            ledger.load()
        changes = self.wanted + (self._former(project.name) if project.all_designs else [])
        changes = self._with_tombstones(changes, ledger.removed if project.all_designs else [])
        plan.designs += changes
        plan.unfinished += [c for c in changes if self._listed.keys() & stage.copies_of(c.id)]
        if not departed:
            # What `render` wrote says nothing of members, which is not to say that there are none.
            revoke = project.all_databases or bool(self._part.table)
            wanted = access.wanted(self._security, self._part.table, project.name, revoke=revoke)
            plan.security.append(SecurityChange(database, self._security, wanted))
            docs = [doc for design in self._part.designs for doc in design.seeds]
            # One folder out of several that `render` wrote does not hold all of `_docs`.
            whole = project.all_designs or not (project.root / RENDERED).exists()
            plan.seedings.append(seeds.plan(ledger, docs, exists=self._exists, remove=whole))

    def _read_security(self) -> Json | None:
        try:
            return dict(self._database.request("GET", "/_security"))
        except NotFound:
            return None
        except CouchError as error:
            if error.status in {401, 403}:
                raise SkyloftError(NEEDS_ADMIN) from None
            raise

    def _change(self, id: str, wanted: Json | None, **params: str) -> Change:
        stored = self._database.get(id, attachments=True, **params) if self._exists else None
        return Change(self._database, id, stored, wanted)

    def _former(self, project: str) -> list[Change]:
        """The design documents that this project deployed and no longer has."""
        noted = [
            self._change(id, None)
            for id, doc in self._listed.items()
            if history.ATTACHMENTS & doc.get("_attachments", {}).keys()
            and id not in (change.id for change in self.wanted)
        ]
        return [change for change in noted if change.note.project == project]

    def _with_tombstones(self, changes: list[Change], removed: list[str]) -> list[Change]:
        by_id = {change.id: change for change in changes}
        gone = [id for id in removed if id.startswith("_design/") and id not in self._listed]
        for id, tombstone in self._database.fetch(gone, deleted=True).items():
            wanted = by_id[id].wanted if id in by_id else None
            by_id[id] = self._change(id, wanted, rev=tombstone["_rev"])
        return list(by_id.values())
