import shutil

import pytest

from skyloft.design.render import FOLDERS, SOURCES


@pytest.fixture
def sources(tmp_path):
    """A copy of the JavaScript folders to edit."""
    for folder in FOLDERS:
        shutil.copytree(SOURCES / folder, tmp_path / "sources" / folder)
    return tmp_path / "sources"
