"""A real `skyloft serve` process for a test."""

import re
from contextlib import contextmanager

from skyloft.couch import Database
from tests.support import Http, background, eventually


@contextmanager
def gateway(settings, *options, port=0):
    """The process, with its `url` and an `http` session for it."""
    with background(settings, "serve", "--port", port, *options) as process:

        def address():
            assert process.poll() is None, process.output()
            return re.search(r"listening on (\S+)", process.output())

        process.url = eventually(address)[1]
        process.http = Http(process.url)
        yield process


def upload_path(id):
    return f"/habitat/_design/payload_telemetry/_update/add_listener/{id}"


def readings(settings, payload):
    """The rows that the archive has made of a payload's sentences and records."""
    database = Database(settings.couch(), settings.archive_db)
    return database.page("archive/readings", startkey=[payload], endkey=[payload, {}], reduce=False)
