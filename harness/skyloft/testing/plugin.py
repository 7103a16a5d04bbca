"""pytest fixtures. Installing skyloft registers them, so a test only has to name one."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

# pytest loads this module in every project, so the rest of skyloft is imported on first use.
if TYPE_CHECKING:
    from skyloft import Archive, Settings


@pytest.fixture(scope="session")
def skyloft_servers() -> Iterator["Settings"]:
    """Real CouchDB and Redis: throw-away ones, unless the environment names others."""
    from skyloft.testing.scratch import scratch_servers

    with scratch_servers(existing=True) as servers:
        yield servers


@pytest.fixture
def skyloft_settings(skyloft_servers: "Settings") -> Iterator["Settings"]:
    """Settings for an empty, deployed archive and channel store that only this test uses."""
    from skyloft.testing.scratch import scratch_databases

    with scratch_databases(skyloft_servers) as settings:
        yield settings


@pytest.fixture
def skyloft_archive(skyloft_settings: "Settings") -> Iterator["Archive"]:
    """An empty, deployed archive."""
    from skyloft import Archive

    with Archive(skyloft_settings) as archive:
        yield archive
