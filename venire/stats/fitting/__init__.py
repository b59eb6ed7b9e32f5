"""Learns each pool's answers from features of the items, and says how far to trust the result.

`learning.fit_pools` makes a `Predictor` for each pool. A predictor needs only NumPy to be used.
Its fields are stored in users' files under their names here, so a change to them is a new format.
"""
