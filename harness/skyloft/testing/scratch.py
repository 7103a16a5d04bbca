"""Servers and databases that exist for the length of a `with` block."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from skyloft.channels.mirror.keys import Mirror
from skyloft.couch import Database
from skyloft.errors import NotFound
from skyloft.operations.deploying import deploy
from skyloft.operations.stack import Stack
from skyloft.settings import Settings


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
    name = f"skyloft_test_{secrets.token_hex(6)}"
    settings = replace(
        servers, home=home or servers.home, archive_db=name, channels_db=f"{name}_channels"
    )
    try:
        deploy(settings, checked=False)
        yield settings
    finally:
        if settings.redis_url:
            Mirror(settings).clear()
        for database in settings.databases.values():
            with suppress(NotFound):
                Database(settings.couch(), database).request("DELETE")
