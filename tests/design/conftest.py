import shutil

import pytest

from skyloft.design import stage
from skyloft.design.layout import FOLDERS
from skyloft.operations.deploying import SOURCES
from tests.design.projects import INVENTORY, App


@pytest.fixture
def readers():
    """For a test that reads during a switch, which then pauses for readers as it really does."""


@pytest.fixture(autouse=True)
def no_pauses(request, monkeypatch):
    if "readers" not in request.fixturenames:
        monkeypatch.setattr(stage, "_SETTLE_SECONDS", 0)
        monkeypatch.setattr(stage, "_LAST_READS_SECONDS", 0)


@pytest.fixture
def sources(tmp_path):
    """A copy of skyloft's own project to edit."""
    for folder in FOLDERS:
        shutil.copytree(SOURCES / folder, tmp_path / "sources" / folder)
    shutil.copy(SOURCES / "skyloft.toml", tmp_path / "sources")
    return tmp_path / "sources"


@pytest.fixture
def empty(skyloft_servers, tmp_path):
    """A project with no files yet."""
    app = App(skyloft_servers, tmp_path / "app")
    yield app
    app.drop()


@pytest.fixture
def app(empty):
    empty.write(INVENTORY)
    return empty
