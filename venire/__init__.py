"""Venire shows whose taste an AI judge has."""
