import pytest

from skyloft.couch import Database


@pytest.fixture(scope="module")
def database(shared_settings):
    database = Database(shared_settings.couch(), shared_settings.archive_db)
    yield database
    database.couch.close()
