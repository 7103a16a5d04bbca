"""`skyloft new`, and the fixture that its tests use."""

import os
import subprocess
import sys

import pytest

from skyloft import SkyloftError
from skyloft.design.new import new
from tests.support import command, run


@pytest.fixture(scope="module")
def skyloft_source(skyloft_servers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("new") / "2 My Shop"
    assert run(skyloft_servers, "new", folder).returncode == 0
    return folder


def test_its_tests_pass_with_plain_pytest(skyloft_servers, skyloft_source):
    environ = os.environ | skyloft_servers.environ()
    plain = [sys.executable, "-m", "pytest"]
    done = subprocess.run(plain, cwd=skyloft_source, env=environ, capture_output=True, text=True)
    assert " 5 passed" in done.stdout, done.stdout


def test_a_command_in_its_folder_means_that_project(skyloft_servers, skyloft_source):
    plan = command(skyloft_servers, "deploy", "--plan", "--env", "staging")
    done = subprocess.run(**plan, cwd=skyloft_source / "views", capture_output=True, text=True)
    assert "+++ my_shop_staging/_design/tasks (new)" in done.stdout


def test_it_overwrites_nothing(tmp_path):
    (tmp_path / "README.md").write_text("Mine")
    with pytest.raises(SkyloftError, match="is there already"):
        new(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Mine"]


def test_the_fixture_fails_a_test_that_expects_the_wrong_thing(skyloft_db):
    task = skyloft_db.save({"type": "task", "title": "Sweep"})
    assert skyloft_db.docs() == [task]
    assert skyloft_db.call("tasks/finish", id="absent").status_code == 404
    for wrong, message in (
        (lambda: skyloft_db.save({"type": "task"}), "not saved: 403"),
        (lambda: skyloft_db.refuses(task), "saved, not refused"),
        (lambda: skyloft_db.refuses(task), "no refusal: 409"),
        (lambda: skyloft_db.refuses({"type": "task"}, "tags"), "refused with 'title"),
        (lambda: skyloft_db.call("tasks/finnish", id="absent"), "no handler tasks/finnish"),
        (lambda: skyloft_db.view("tasks/opn"), "no view tasks/opn"),
    ):
        with pytest.raises(AssertionError, match=message):
            wrong()
