import os

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from skyloft import ChannelStore
from skyloft.operations.deploying import deploy, project
from skyloft.testing.scratch import scratch_databases, scratch_project, scratch_servers
from tests.support import archive_http

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")


# Several CouchDBs share the cores, so each gets one scheduler, and none spins while it waits.
os.environ.setdefault("ERL_FLAGS", "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none")


@pytest.fixture(scope="session")
def skyloft_servers(skyloft_servers):
    """Most databases here last a moment, so each is one file, indexed only if it is read."""
    if "SKYLOFT_COUCHDB_URL" not in os.environ:
        lean = {"cluster/q": "1", "ken/batch_channels": "0", "ken/incremental_channels": "0"}
        for name, value in lean.items():
            skyloft_servers.couch().request("PUT", f"/_node/_local/_config/{name}", value)
    return skyloft_servers


@pytest.fixture
def settings(skyloft_settings):
    return skyloft_settings


@pytest.fixture(scope="module")
def shared_settings(skyloft_servers):
    """Databases that a whole module shares, for tables of cases that cannot affect each other."""
    with scratch_databases(skyloft_servers) as settings:
        yield settings


@pytest.fixture
def habitat(skyloft_project):
    """The archive's JavaScript, tested as any project's is."""
    return skyloft_project["habitat"]


@pytest.fixture(scope="module")
def shared_habitat(skyloft_servers):
    """The same, for a table of cases that cannot affect each other."""
    with scratch_project(skyloft_servers, project(skyloft_servers)) as databases:
        yield databases["habitat"]


@pytest.fixture
def archive(skyloft_archive):
    return skyloft_archive


@pytest.fixture
def db(settings):
    """The archive over plain HTTP, as an admin."""
    with archive_http(settings) as session:
        yield session


@pytest.fixture
def store(settings):
    with ChannelStore(settings) as store:
        yield store


@pytest.fixture
def own_servers():
    """Servers that this test alone uses, and so may stop and flush."""
    with scratch_servers() as servers:
        deploy(servers, checked=False)
        yield servers
