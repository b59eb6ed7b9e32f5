"""Parquet files, with every cell turned into text."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from venire.spec.problems import InputError, Problem
from venire.spec.tables import limits
from venire.spec.tables.cells import cell_text
from venire.spec.tables.grid import make_frame


def read_parquet(data: bytes, file: str) -> pd.DataFrame:
    try:
        metadata = pq.read_metadata(pa.BufferReader(data))
        limits.check_shape(file, metadata.num_rows, width := metadata.num_columns)
        groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
        limits.check_unpacked(file, sum(group.total_byte_size for group in groups))
        values = (group.column(at).num_values for group in groups for at in range(width))
        limits.check_cells(file, sum(values))
        # Repeated texts stay packed until their full size is known.
        paths = [metadata.schema.column(at).path for at in range(width)]
        table = pq.ParquetFile(pa.BufferReader(data), read_dictionary=paths).read()
        limits.check_unpacked(
            file, sum(_full_size(part) for c in table.columns for part in c.chunks)
        )
        kept = [at for at, name in enumerate(table.column_names) if "__index_level_" not in name]
        table = table.select(kept)
        columns = [_as_text(column) for column in table.columns]
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        message = "is damaged, or is a Parquet file that holds more than text and numbers."
        raise InputError(Problem(message, file)) from error
    return make_frame(table.column_names, columns, range(1, table.num_rows + 1))


def _full_size(array: pa.Array) -> int:
    """The bytes that repeated texts take once each repeat is spelled out."""
    if pa.types.is_dictionary(array.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_full_size, array.flatten()))
    return _full_size(array.values) if pa.types.is_nested(array.type) else 0


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(column.type):
        cells = [
            "" if cell is None else json.dumps(cell, ensure_ascii=False, default=cell_text)
            for cell in column.to_pylist()
        ]
        return pa.chunked_array([cells], pa.large_string())
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    text = column.cast(pa.large_string())
    if pa.types.is_timestamp(column.type):
        text = pc.replace_substring(text, " ", "T")
    return text.fill_null("")
