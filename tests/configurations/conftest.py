import pytest

from skyloft import Archive
from skyloft.testing.scratch import scratch_databases
from tests.support import unique


@pytest.fixture(scope="session")
def common_settings(skyloft_servers):
    """One archive for all of these tests, each of which has a payload of its own."""
    with scratch_databases(skyloft_servers) as settings:
        yield settings


@pytest.fixture
def common(common_settings):
    with Archive(common_settings) as archive:
        yield archive


@pytest.fixture
def name():
    return unique("P")
