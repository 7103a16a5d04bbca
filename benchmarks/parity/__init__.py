"""habitat 0.3.3's own parser and ours, on the same generated configurations and sentences."""
