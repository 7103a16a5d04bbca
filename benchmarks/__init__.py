"""`make bench`: skyloft and its peers side by side, on one CouchDB, with fresh random data."""
