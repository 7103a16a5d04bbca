from functools import partial

import pytest

from tests.servers.folders import run_in, state_folder


@pytest.fixture
def home(tmp_path):
    with state_folder(tmp_path) as home:
        yield home


@pytest.fixture
def skyloft(home):
    return partial(run_in, home)
