"""The rendered folders, and the real couchapp command."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from skyloft import SkyloftError
from skyloft.couch import Database
from skyloft.design.change import content
from skyloft.design.render import render
from skyloft.operations.deploying import project
from skyloft.testing.scratch import scratch_servers
from tests.support import Http, account, archive_http, received, run


def test_a_push_to_an_empty_server_gives_a_working_archive():
    with scratch_servers() as empty:
        assert run(empty, "push").returncode == 0
        for part in project(empty).parts.values():
            for design in part.designs:
                pushed = Database(empty.couch(), part.name).get(design.id)
                assert ("couchapp" in pushed, content(pushed)) == (True, design.document())
        assert run(empty, "deploy").stdout == "unchanged\n"

        results = []
        for _ in range(2):
            name, theirs = account(empty, "listener")
            path = "/_design/archive/_update/received_telem"
            results.append(
                archive_http(theirs).post(path, json=received(callsign=name)).json()["result"]
            )
        assert results == ["created", "updated"]
        channels = Http(account(empty, "push")[1].couchdb_urls[0] + "/simplepush/_design/channels")
        assert channels.post("/_update/register", json={"chid": "c", "uaid": "u", "token": "t"}).ok


def test_a_rendered_folder_can_be_pushed_by_hand(settings, db, tmp_path):
    folders = run(replace(settings, archive_db="habitat"), "render", tmp_path).stdout.splitlines()
    assert (Path(folders[0]) / "_id").read_text() == "_design/archive"
    assert folders[0] == str(tmp_path / "habitat" / "archive")
    couchapp = [Path(sys.executable).with_name("couchapp"), "push", "-p", folders[0], "-c", db.base]
    subprocess.run(couchapp, check=True, capture_output=True)
    assert "couchapp" in db.get("/_design/archive").json()
    assert run(settings, "deploy").stdout == "unchanged\n"


def test_render_replaces_its_own_folders_and_no_others(app, tmp_path):
    [folder] = render(app.load(), tmp_path / "out")
    (folder / "stray.js").touch()
    render(app.load(), tmp_path / "out")
    assert not (folder / "stray.js").exists()
    (folder / ".rendered").unlink()
    with pytest.raises(SkyloftError, match="was not made by"):
        render(app.load(), tmp_path / "out")
    assert (folder / "_id").exists()
