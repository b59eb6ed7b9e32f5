"""Scores for systems under test: against references, and as each pool rates them."""
