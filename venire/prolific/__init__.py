"""Recruits and pays a pool's annotators through Prolific's API.

Prolific's study for a pool is called its listing here, since a study is Venire's own.
"""
