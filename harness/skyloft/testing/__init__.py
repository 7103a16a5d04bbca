"""Throw-away servers and databases, for our tests and benchmarks and for yours."""
