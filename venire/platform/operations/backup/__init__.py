"""Backups: the database and every stored file in one zip, which either database can restore."""

from venire.platform.operations.backup.restoring import restore_backup
from venire.platform.operations.backup.taking import take_backup

__all__ = ["restore_backup", "take_backup"]
