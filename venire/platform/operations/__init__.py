"""Keeping an installation up: backups, checks, logs, metrics and limits."""
