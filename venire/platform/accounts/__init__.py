"""Researchers: their credentials, their teams, and what each may do."""
