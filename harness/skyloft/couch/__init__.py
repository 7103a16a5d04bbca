"""One small CouchDB client, through which everything else reaches the server."""

from skyloft.couch.client import Couch, Json
from skyloft.couch.database import Database
from skyloft.couch.follower import Follower

__all__ = ["Couch", "Database", "Follower", "Json"]
