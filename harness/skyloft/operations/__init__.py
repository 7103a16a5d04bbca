"""Looking after an archive: starting it, backing it up, replicating and healing it."""
