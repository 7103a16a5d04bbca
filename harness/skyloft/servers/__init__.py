"""Installing, starting and stopping CouchDB, Redis and skyloft's own services."""
