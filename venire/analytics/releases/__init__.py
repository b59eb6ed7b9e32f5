"""Frozen, versioned, verifiable bundles of a study."""
