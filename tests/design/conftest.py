import shutil

import pytest

from skyloft.design.layout import FOLDERS
from skyloft.operations.deploying import SOURCES
from tests.design.projects import INVENTORY, App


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
