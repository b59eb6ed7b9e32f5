"""Tells the installation's owner when a pool fills, a judge stops or a budget runs out."""
