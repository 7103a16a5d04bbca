"""Keeping what was acknowledged: healing, replication and backups."""
