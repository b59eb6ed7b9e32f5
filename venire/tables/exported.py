"""The columns in which an export tells `venire analyze` what its study knows.

`scale` has a question's level and answers, and `related_by` what an item may share with others.
Another tool's column of such a name is passed over.
"""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl

from venire.tables.options import Answers

if TYPE_CHECKING:
    from pandas import DataFrame

FREE_TEXT = "text"
# Columns that the raters table has of its own, beside the answers about each person.
RATER_COLUMNS = (
    *("rater", "pool", "source", "outcome", "ratings", "skipped", "median_seconds"),
    *("attention_missed", "attention_seen", "gold_missed", "gold_seen"),
    *("repeats_seen", "repeat_distance", "flags", "excluded", "exclusion_reason"),
    "consent_version",
)
SCALE = re.compile(r"(nominal|ordinal|interval|ratio) (\[.*\])", re.DOTALL)
RELATION = re.compile(r"group|system|source_item|image.*|prompt.*", re.IGNORECASE)


def scale_cell(level: str | None, values: Sequence[int | str]) -> str:
    """Writes a question's scale, as in `ordinal [1,2,3]`."""
    listed = json.dumps(values, ensure_ascii=False, separators=(",", ":"))
    return f"{level} {listed}" if level else FREE_TEXT


def stated_scales(table: "DataFrame") -> dict[str, Answers | None]:
    """Reads each question's scale from the `scale` column. None marks free text."""
    if not (column := _find(table, "scale")):
        return {}
    cells = table[["question", column]].drop_duplicates().drop_duplicates("question", keep=False)
    scales: dict[str, Answers | None] = {}
    for question, cell in cells.itertuples(index=False):
        if cell == FREE_TEXT:
            scales[question] = None
        elif (match := SCALE.fullmatch(cell)) and (values := _values(match[2])):
            scales[question] = Answers(values, level=match[1])
    return scales


def _find(table: "DataFrame", name: str) -> str | None:
    return next((c for c in table.columns if c.lower().replace(" ", "_") == name), None)


def _values(text: str) -> tuple[float, ...] | tuple[str, ...]:
    try:
        values = json.loads(text, parse_int=float)
    except (ValueError, RecursionError):
        return ()
    is_uniform = set(map(type, values)) in ({str}, {float})
    return tuple(values) if is_uniform and len(set(values)) == len(values) else ()


def with_relations(items: "DataFrame | None", *tables: "DataFrame | None") -> "DataFrame | None":
    """Adds what `related_by` says to the items table, unless that says what items share."""
    import pandas as pd  # whatever only writes starts sooner without it

    if items is not None and any(map(RELATION.fullmatch, items.columns)):
        return items
    cells: dict[str, str] = {}
    for table in tables:
        if table is not None and (column := _find(table, "related_by")):
            cells.update(table[["item", column]].drop_duplicates("item").to_numpy())
    related = pd.DataFrame(
        {"item": item} | {key: value for key, value in parse_qsl(cell) if RELATION.fullmatch(key)}
        for item, cell in cells.items()
    )
    if len(related.columns) < 2:
        return items
    return (related if items is None else items.merge(related, how="outer")).fillna("")
