"""Frozen versions of a study. Reading and verifying one needs neither a database nor settings."""
