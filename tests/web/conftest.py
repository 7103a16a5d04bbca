import pytest

from tests.support import archive_http
from tests.web.running import gateway


@pytest.fixture(scope="module")
def public(shared_settings):
    with gateway(shared_settings, "--public") as running:
        yield running


@pytest.fixture(scope="module")
def private(shared_settings):
    with gateway(shared_settings) as running:
        yield running


@pytest.fixture
def shared_db(shared_settings):
    return archive_http(shared_settings)
