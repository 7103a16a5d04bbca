"""A CouchDB with none of skyloft's settings, for habitat to run on."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skyloft.couch import Couch
from skyloft.servers import programs
from skyloft.servers.probes import http_answers
from skyloft.servers.process import Process, free_port

# The log level is skyloft's, or habitat would pay for a line about every request.
_INI = """
[couchdb]
single_node = true
database_dir = {home}/data
view_index_dir = {home}/data
[smoosh]
state_dir = {home}/data
[chttpd]
bind_address = 127.0.0.1
port = {port}
[admins]
admin = {password}
[log]
level = warning
"""
# With no name, the node opens its HTTP port and nothing else.
_ARGUMENTS = "-kernel error_logger silent\n-sasl sasl_error_logger false\n+SDio 16\n+Bd -noinput\n"


@contextmanager
def stock_couchdb() -> Iterator[str]:
    """Its address, with the admin's password."""
    release = programs.install() / "lib" / "couchdb"
    port, password = free_port(), secrets.token_hex(8)
    url = f"http://admin:{password}@127.0.0.1:{port}"
    with tempfile.TemporaryDirectory(prefix="skyloft-stock-") as folder:
        home = Path(folder)
        (home / "local.ini").write_text(_INI.format(home=home, port=port, password=password))
        (home / "vm.args").write_text(_ARGUMENTS)
        process = Process(home, "couchdb")
        files = [release / "etc" / "default.ini", home / "local.ini"]
        process.start(
            [release / "bin" / "couchdb", "-couch_ini", *files],
            {"COUCHDB_ARGS_FILE": str(home / "vm.args")},
        )
        try:
            process.wait_until(lambda: http_answers(Couch(url).address, "/_up"))
            yield url
        finally:
            process.stop(kill=True)
