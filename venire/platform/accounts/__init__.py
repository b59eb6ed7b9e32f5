"""Researchers: the owner, sign-in links and API tokens."""
