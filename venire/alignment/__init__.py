"""Improves a prompted judge's instructions for one pool, from its misses and people's reasons."""
