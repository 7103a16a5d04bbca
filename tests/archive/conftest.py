import pytest

from skyloft import Archive


@pytest.fixture(scope="module")
def shared(shared_settings):
    """One archive for a module, whose tests keep apart by payload names of their own."""
    with Archive(shared_settings) as archive:
        yield archive
