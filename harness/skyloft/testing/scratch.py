"""Servers and databases that exist for the length of a `with` block."""

import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from skyloft.channels.mirror.keys import Mirror
from skyloft.couch import Couch, Database
from skyloft.design import deploy as steps
from skyloft.design.project import Project
from skyloft.operations.deploying import install
from skyloft.operations.stack import Stack
from skyloft.settings import Settings
from skyloft.testing.database import TestDatabase


@contextmanager
def scratch_servers(*, nodes: int = 1, existing: bool = False) -> Iterator[Settings]:
    """CouchDB and Redis in a temporary folder, on the backend that SKYLOFT_BACKEND names.

    With `existing`, servers named in SKYLOFT_COUCHDB_URL and SKYLOFT_REDIS_URL are used instead.
    """
    with tempfile.TemporaryDirectory(prefix="skyloft-") as folder:
        named = {**os.environ} if existing else {}
        stack = Stack(Settings.load(named | {"SKYLOFT_HOME": folder}))
        try:
            yield stack.start_servers(backend=os.environ.get("SKYLOFT_BACKEND"), nodes=nodes)
        finally:
            stack.erase()


@contextmanager
def scratch_databases(servers: Settings, home: Path | None = None) -> Iterator[Settings]:
    """A deployed archive and channel store, under names of their own."""
    name = _new_name()
    settings = replace(
        servers, home=home or servers.home, archive_db=name, channels_db=f"{name}_channels"
    )
    try:
        install(settings)
        yield settings
    finally:
        if settings.redis_url:
            Mirror(settings).clear()
        _drop(settings.couch(), settings.databases.values())


@contextmanager
def scratch_project(
    servers: Settings, project: Project, *, checked: bool = False
) -> Iterator[dict[str, TestDatabase]]:
    """A project's databases, deployed under names of their own, by the names of their folders."""
    prefix = _new_name()
    names = {key: f"{prefix}_{number}" for number, key in enumerate(project.parts)}
    couch, project = servers.couch(), project.renamed(names)
    with ExitStack() as cleanup:
        cleanup.callback(_drop, couch, names.values())
        steps.install(couch, project, checked=checked)
        url = servers.couchdb_urls[0]
        yield {key: TestDatabase(url, name, cleanup) for key, name in names.items()}


def _new_name() -> str:
    return f"skyloft_test_{secrets.token_hex(6)}"


def _drop(couch: Couch, databases: Iterable[str]) -> None:
    for database in databases:
        Database(couch, database).drop()
