"""Backing up the databases and the accounts to one file, and restoring it.

Every leaf revision is kept with its ancestry, so that a restore is a replication: it adds history
and overwrites none.
"""

import os
import shutil
import tempfile
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO

from skyloft.accounts import Accounts
from skyloft.couch import Database, Follower, Json
from skyloft.couch.lock import locked
from skyloft.errors import NotFound, SkyloftError
from skyloft.operations import backup_file
from skyloft.operations.backup_file import Batch
from skyloft.operations.deploying import deploy_if_missing
from skyloft.operations.heal import healers
from skyloft.settings import Settings

ACCOUNTS = "accounts"
# Not every server has been given this database, and most archives leave it empty.
_OPTIONAL = "alerts"
_PAGE = 400
_IN_FLIGHT = 3


class PartlyRestored(SkyloftError):
    """Some of a backup was restored, and the text says why the rest was not."""


def backup(settings: Settings, path: Path, *, force: bool = False) -> Counter[str]:
    """Write a backup and return its counts. An older file is replaced only by a whole new one."""
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise SkyloftError(f"cannot write {path}: name a file in a folder that exists")
    path = path.resolve()
    server = settings.couch().request("GET", "/").get("uuid")
    earlier = None if force else _earlier_backup(settings, path, server)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".skyloft-") as folder:
        draft = Path(folder) / "backup"
        draft.touch(mode=0o600)
        with draft.open("w+b") as file:
            counts = backup_file.write(file, server, _contents(settings))
            file.flush()
            os.fsync(file.fileno())
            if _survey(settings, file) != backup_file.Survey(server, counts):
                raise SkyloftError(f"what was written in {path.parent} does not read back whole")
        if earlier is not None and (loss := _loss(earlier, path, counts, draft)):
            raise SkyloftError(
                f"{path} was left as it is, since the new backup is much smaller ({loss}). "
                "If data has been lost, `skyloft restore` it; if not, --force replaces the file"
            )
        draft.replace(path)
    return _to_show(settings, counts)


def restore(settings: Settings, path: Path) -> Counter[str]:
    """Check a backup, merge it into the server, and return its counts."""
    # A copy, so that what is restored is what was checked, and so that `path` may be a pipe.
    with path.open("rb") as original, tempfile.TemporaryFile() as file:
        shutil.copyfileobj(original, file)
        found = _survey(settings, file)
        total = found.counts.total()
        if found.damage or (found.cut_off and not total):
            raise SkyloftError(f"{path} {found.damage or 'is cut off'}; nothing was restored")
        with locked(settings.couch(), settings.databases.values(), "restore"):
            deploy_if_missing(settings)
            refused = _merge(settings, backup_file.batches(file, total))
    faults = [f"{path} is cut off; its first {total} records were restored"] * found.cut_off
    if refused:
        faults.append(f"{len(refused)} documents were refused, the first as: {refused[0]}")
    if faults:
        raise PartlyRestored("; ".join(faults))
    return _to_show(settings, found.counts)


def _survey(settings: Settings, file: IO[bytes]) -> backup_file.Survey:
    return backup_file.survey(file, [*settings.databases, ACCOUNTS])


def _to_show(settings: Settings, counts: Counter[str]) -> Counter[str]:
    places = [place for place in settings.databases if place != _OPTIONAL or counts[place]]
    return Counter({place: counts[place] for place in [*places, ACCOUNTS]})


def _earlier_backup(settings: Settings, path: Path, server: str | None) -> Counter[str] | None:
    """The counts of the backup that is about to be replaced, if there is one."""
    if not (path.exists() and path.stat().st_size):
        return None
    with path.open("rb") as file:
        found = _survey(settings, file)
    if found.server != server or (server is None and found.damage):
        raise SkyloftError(f"{path} is not an earlier backup of this server; --force replaces it")
    return found.counts


def _loss(before: Counter[str], old: Path, after: Counter[str], new: Path) -> str | None:
    """A deleted document leaves a record too, so a database's count falls only by accident."""
    for place, count in before.items():
        if place != ACCOUNTS and after[place] <= count / 2:
            return f"{after[place]:,} records in {place}, where it has {count:,}"
    if new.stat().st_size < old.stat().st_size / 2:
        return f"{new.stat().st_size:,} bytes, where it has {old.stat().st_size:,}"
    return None


def _contents(settings: Settings) -> Iterator[Batch]:
    couch, accounts = settings.couch(), Accounts(settings)
    for users in _everything(Database(couch, "_users"), optional=True):
        yield ACCOUNTS, accounts.exportable(users)
    for place, name in settings.databases.items():
        for docs in _everything(Database(couch, name), optional=place == _OPTIONAL):
            yield place, docs


def _everything(database: Database, *, optional: bool) -> Iterator[list[Json]]:
    """Every leaf but the design documents', or an error.

    The proof is that each id in the changes feed can be read, and that there are at least as many
    of those as the database counted at the start.
    """
    try:
        info = database.request("GET")
    except NotFound:
        if optional:
            return
        raise
    read: set[int] = set()  # Hashes, which take a third of the memory that ids would.
    unread = 0
    for page in Follower(database, page_size=_PAGE).pages():
        ids = [row["id"] for row in page.rows]
        docs = [doc for leaves in database.leaves(ids, revs=True) for doc in leaves]
        unread += len(set(ids) - {doc["_id"] for doc in docs})
        read.update(hash(doc["_id"]) for doc in docs)
        yield [doc for doc in docs if not doc["_id"].startswith("_design/")]
    expected = max(len(read) + unread, info["doc_count"] + info["doc_del_count"])
    if (found := len(read)) < expected:
        raise SkyloftError(
            f"no backup was made: CouchDB gave only {found:,} of the {expected:,} documents in "
            f"{database.name}. If compaction hid the rest, `skyloft up` finds them again on its "
            "own servers; for others, see Compression in docs/operating.md"
        )


def _merge(settings: Settings, batches: Iterable[Batch]) -> list[str]:
    """Write the documents, mend the conflicts that arise, and return the reasons for refusals."""
    couch = settings.couch()
    feeds = [(each, Follower(each.database, style="all_docs")) for each in healers(settings)]
    for _, feed in feeds:
        feed.skip_to_now()
    refused: list[str] = []
    writes: deque[Future[list[Json]]] = deque()

    def collect(leave: int) -> None:
        while len(writes) > leave:
            refused.extend(row["reason"] for row in writes.popleft().result() if "error" in row)

    with ThreadPoolExecutor(_IN_FLIGHT) as pool:
        for place, docs in batches:
            if place == ACCOUNTS:
                Accounts(settings).adopt(docs)
            else:
                database = Database(couch, settings.databases[place])
                writes.append(pool.submit(database.save, docs, new_edits=False))
                collect(_IN_FLIGHT)
        collect(0)
    for healer, feed in feeds:
        for page in feed.pages():
            healer.mend(row["id"] for row in page.rows if len(row["changes"]) > 1)
    return refused
