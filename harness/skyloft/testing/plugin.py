"""pytest fixtures. Installing skyloft registers them, so a test only has to name one."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

# pytest loads this module in every project, so the rest of skyloft is imported on first use.
if TYPE_CHECKING:
    from skyloft import Archive, Settings
    from skyloft.design.project import Project
    from skyloft.testing.database import TestDatabase

_CHECKED = pytest.StashKey[dict[tuple[Path, str | None], "Project"]]()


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


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--skyloft-env", metavar="NAME", help="an environment in skyloft.toml")
    parser.addini("skyloft_source", "the project that skyloft_db deploys", type="paths")


@pytest.fixture
def skyloft_source(request: pytest.FixtureRequest) -> Path:
    """The project's folder: by default, the nearest above the test that holds one."""
    from skyloft.design.layout import is_project

    nearest = filter(is_project, request.path.parents)
    return next(chain(request.config.getini("skyloft_source"), nearest), request.config.rootpath)


@pytest.fixture
def skyloft_env(request: pytest.FixtureRequest) -> str | None:
    """The environment to deploy. Parametrize a test with this name to choose it there."""
    name: str | None = request.config.getoption("--skyloft-env")
    return name


@pytest.fixture
def skyloft_project(
    request: pytest.FixtureRequest,
    skyloft_servers: "Settings",
    skyloft_source: Path,
    skyloft_env: str | None,
) -> Iterator[dict[str, "TestDatabase"]]:
    """Your project in empty databases that only this test uses, by the names of their folders."""
    from skyloft.design.layout import is_couchapp
    from skyloft.errors import SkyloftError
    from skyloft.operations.deploying import project
    from skyloft.testing.scratch import scratch_project

    source = Path(skyloft_source)
    checked = request.config.stash.setdefault(_CHECKED, {})
    with ExitStack() as stack:
        try:
            known = checked.get((source, skyloft_env))
            database = "app" if is_couchapp(source) else None
            loaded = known or project(skyloft_servers, source, skyloft_env, database)
            # The first test has it checked, which names a broken file and line.
            scratch = scratch_project(skyloft_servers, loaded, checked=not known)
            databases = stack.enter_context(scratch)
        except SkyloftError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        checked[source, skyloft_env] = loaded
        yield databases


@pytest.fixture
def skyloft_db(skyloft_project: dict[str, "TestDatabase"]) -> "TestDatabase":
    """The database of a project that has only one."""
    if len(skyloft_project) > 1:
        choices = " or ".join(f"skyloft_project[{name!r}]" for name in skyloft_project)
        pytest.fail(f"this project has several databases; use {choices}", pytrace=False)
    return next(iter(skyloft_project.values()))
