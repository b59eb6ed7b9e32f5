"""Reads tables as people save them, and writes tables that read back exactly."""

from venire.spec.tables.table import Table, read_table
from venire.spec.tables.writing import FORMATS, write_table

__all__ = ["FORMATS", "Table", "read_table", "write_table"]
