"""Backups: both databases and the accounts, as one gzip file of JSON Lines.

The first line is `{"skyloft_backup": 1, "server": <its uuid>}`, and the last is
`{"end": <number of records>}`. A record is
`{"in": "habitat" | "simplepush" | "accounts", "doc": ...}`. Every leaf revision is kept with its
ancestry, so that a restore is a replication: it adds history and overwrites none.
"""

import gzip
import itertools
import os
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from skyloft.accounts import Accounts
from skyloft.couch import Database, Follower, Json
from skyloft.errors import SkyloftError
from skyloft.operations.heal import healers
from skyloft.settings import Settings

FORMAT = 1
ACCOUNTS = "accounts"
_BATCH = 400
_LINE_BYTES = 16_000_000
_BATCH_BYTES = 8_000_000


def backup(settings: Settings, path: Path, *, force: bool = False) -> Counter[str]:
    """Write a backup and return its counts. An older file is replaced only by a whole new one."""
    counts: Counter[str] = Counter(dict.fromkeys([*settings.databases, ACCOUNTS], 0))
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise SkyloftError(f"cannot write {path}: name a file in a folder that exists")
    header = _line(
        {"skyloft_backup": FORMAT, "server": settings.couch().request("GET", "/").get("uuid")}
    )
    if path.exists() and path.stat().st_size and not force and not _starts_with(path, header):
        raise SkyloftError(f"{path} is not an earlier backup of this server; --force replaces it")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".skyloft-") as folder:
        draft = Path(folder) / "backup"
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            with gzip.GzipFile("", "wb", 3, file) as packed:
                packed.write(header)
                for place, docs in _contents(settings):
                    packed.write(b"".join(_line({"in": place, "doc": doc}) for doc in docs))
                    counts[place] += len(docs)
                packed.write(_line({"end": counts.total()}))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    return counts


def restore(settings: Settings, path: Path) -> Counter[str]:
    """Merge a backup into the server and return its counts. Of a damaged one, what can be read."""
    counts: Counter[str] = Counter(dict.fromkeys([*settings.databases, ACCOUNTS], 0))
    couch = settings.couch()
    menders = {healer.database.name: healer for healer in healers(settings)}
    refused: list[str] = []
    try:
        for place, docs in _batches(path):
            if place == ACCOUNTS:
                Accounts(settings).adopt(docs)
            else:
                database = Database(couch, settings.databases[place])
                rows = database.save(docs, new_edits=False)
                refused += [row["reason"] for row in rows if "error" in row]
                menders[database.name].mend({doc["_id"] for doc in docs})
            counts[place] += len(docs)
    except _Damaged as damage:
        restored = f"; its first {counts.total()} records were restored" if counts.total() else ""
        raise SkyloftError(f"{path} {damage}{restored}") from None
    if refused:
        raise SkyloftError(f"{len(refused)} documents were refused, the first as: {refused[0]}")
    return counts


class _Damaged(Exception):
    pass


def _line(value: Json) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)


def _starts_with(path: Path, header: bytes) -> bool:
    with suppress(gzip.BadGzipFile, zlib.error, EOFError), gzip.open(path) as file:
        return file.read(len(header)) == header
    return False


def _contents(settings: Settings) -> Iterator[tuple[str, list[Json]]]:
    yield ACCOUNTS, Accounts(settings).export()
    for place, name in settings.databases.items():
        database = Database(settings.couch(), name)
        for page in Follower(database, page_size=_BATCH).pages():
            ids = [row["id"] for row in page.rows if not row["id"].startswith("_design/")]
            yield place, [doc for leaves in database.leaves(ids, revs=True) for doc in leaves]


def _batches(path: Path) -> Iterator[tuple[str, list[Json]]]:
    """Runs of records for one place. Damage is raised only after all before it has been given."""
    place, size = "", 0
    docs: list[Json] = []
    try:
        for record, length in _records(path):
            if docs and (record["in"] != place or len(docs) == _BATCH or size > _BATCH_BYTES):
                yield place, docs
                docs, size = [], 0
            place, size = record["in"], size + length
            docs.append(record["doc"])
    except _Damaged:
        if docs:
            yield place, docs
        raise
    if docs:
        yield place, docs


def _records(path: Path) -> Iterator[tuple[Json, int]]:
    try:
        with gzip.open(path) as file:
            _check_header(orjson.loads(file.readline(_LINE_BYTES) or b"null"))
            for count in itertools.count():
                line = file.readline(_LINE_BYTES)
                if not line.endswith(b"\n"):
                    raise EOFError
                record = orjson.loads(line)
                if record == {"end": count}:
                    file.read(1)  # Makes gzip check its checksum.
                    return
                if (
                    record["in"] not in {ACCOUNTS, "habitat", "simplepush"}
                    or not record["doc"]["_id"]
                ):
                    raise ValueError
                yield record, len(line)
    except EOFError:
        raise _Damaged("is cut off") from None
    except (gzip.BadGzipFile, zlib.error, ValueError, KeyError, TypeError):
        raise _Damaged("is damaged, or is not a skyloft backup") from None


def _check_header(header: Any) -> None:
    if header is None:
        raise EOFError
    if header["skyloft_backup"] != FORMAT:
        raise _Damaged("was made by a newer skyloft; upgrade this one")
