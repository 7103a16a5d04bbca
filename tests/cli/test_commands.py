"""The command line's manners, and the commands that no other test runs."""

import json
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from skyloft.cli import load
from skyloft.couch import Couch
from tests.support import info, position, received, run, unique


def test_help_imports_nothing_slow():
    code = "import sys, skyloft.cli; skyloft.cli.load(); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    ).stdout.split()
    slow = {"aiohttp", "docker", "jinja2", "rattler", "redis", "rich", "requests", "numpy"}
    assert ("click" in modules, slow & set(modules)) == (True, set())


def test_help_lists_every_command_once_under_who_uses_it():
    text = CliRunner().invoke(load(), ["--help"]).output
    listed = re.findall(r"^  ([a-z]+) ", text.partition("Running an archive:")[2], re.M)
    assert sorted(listed) == sorted(load().commands)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["trak"], "No such command"),
        (["track"], "Missing argument 'PAYLOAD'"),
        (["track", "NOBODY"], "see `skyloft payloads`"),
        (["ingest", "missing.log"], "does not exist"),
        (["ingest", "-", "--date", "6/1/10"], "--date"),
        (["ingest", "-", "--date", "2999-01-01"], "in the future"),
        (["user", "remove", "nobody"], "there is no account"),
        (["user", "add", "a:b"], "no ':'"),
        (["channel", "notify", "-unknown", "1"], "no channel has this token"),
        (["channel", "remove", "u"], "--all"),
        (["backup", "missing/file"], "a folder that exists"),
    ],
)
def test_a_failure_is_one_line(shared_settings, args, cause):
    done = run(shared_settings, *args)
    assert (done.returncode > 0, done.stdout, done.stderr.count("\n")) == (True, "", 1)
    assert cause in done.stderr


def test_payloads_and_listeners(settings, archive):
    archive.add_many(
        [received(time_created="2020-06-01T12:00:00Z"), position(), info(radio="\x1b[2J")]
    )
    row = run(settings, "payloads").stdout.splitlines()[1]
    assert row.split() == ["T", "1", "2020-06-01", "12:00:00Z", "51.5", "-0.1", "100"]
    assert "radio: \\x1b[2J" in run(settings, "listeners").stdout
    [listener] = json.loads(run(settings, "listeners", "--json").stdout)
    assert (listener["callsign"], listener["receptions"], listener["latitude"]) == ("M0XYZ", 1, 52)


def test_accounts(settings):
    name, chase = unique("2I0") + "/A", unique("car")
    added = json.loads(run(settings, "user", "add", name, "--callsign", chase, "--json").stdout)
    assert f"%2FA:{added['password']}@" in added["url"]
    assert "exists" in run(settings, "user", "add", name).stderr
    assert f"belongs to the account '{name}'" in run(settings, "user", "add", chase.upper()).stderr
    assert run(settings, "user", "callsign", name, f"{name}1, {name}2").returncode == 0
    assert Couch(added["couchdb_url"]).user()["name"] == name
    listed = {
        "name": name,
        "roles": ["listener"],
        "callsigns": [name, chase, f"{name}1", f"{name}2"],
    }
    assert listed in json.loads(run(settings, "user", "list", "--json").stdout)
    assert run(settings, "user", "remove", name).returncode == 0
    assert name not in run(settings, "user", "list").stdout


def test_channels(settings):
    def channel(*args):
        return json.loads(run(settings, "channel", *args, "--json").stdout)

    token = run(settings, "channel", "register", "c", "u", "--token", "-h_t").stdout.strip()
    expected = {"chid": "c", "uaid": "u", "token": "-h_t", "version": str(2**63 - 1)}
    assert channel("notify", token, 2**63 - 1) == channel("show", "c") == expected
    assert channel("pending", "u") == channel("show", "--uaid", "u") == [expected]
    assert channel("ack", "u", "c", 2**63 - 1) == {"cleared": True}
    assert channel("remove", "u", "--all") == {"removed": 1}
