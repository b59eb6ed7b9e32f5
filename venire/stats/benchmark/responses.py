"""A benchmark's responses, read from its item table, and the scores that they get."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from venire.stats.dependence import find_dependence
from venire.stats.errors import DataError
from venire.stats.names import as_text
from venire.stats.systems import NO_RESPONSE, SOURCE, SYSTEM
from venire.stats.uncertainty.estimate import Estimate
from venire.tables.cells import FALSE, IN_SAMPLE, TRUE, names_in

FACETS = ("task", "language", "modality")
SECOND_SYSTEM = f"{SYSTEM}_b"
REFERENCE = re.compile(r"references?([ _.]?\d+)?")
MARKS = dict.fromkeys(TRUE, 1) | dict.fromkeys(FALSE, 0)


@dataclass(frozen=True, eq=False)
class Responses:
    """One entry for each item that one system answered, in the order of the items' names."""

    items: pd.Index
    groups: np.ndarray
    labels: pd.DataFrame
    """The system and the facets, with "" for none."""
    texts: list[str | None]
    """None where it is unclear which of several translations the system wrote."""
    references: list[tuple[str, ...]]
    confidences: list[str]
    in_sample: np.ndarray
    """1 for an item that was drawn for people to rate, 0 for one that was not, or else NaN."""
    pools: list[set[str]]
    """The pools that are to rate each item. Empty for all."""

    def for_pool(self, pool: str) -> np.ndarray:
        return np.array([pool in named or not named for named in self.pools], bool)


@dataclass(frozen=True)
class Score:
    """One figure about a system, before it gets its interval."""

    metric: str
    estimate: Estimate
    question: str = ""
    label: str = ""
    pool: str = ""
    signature: str = ""
    simulated: bool = False
    span: tuple[float, float] = (-math.inf, math.inf)
    """The ends of the scale, which the interval stays within."""
    is_predicted: bool = False
    doubt: str = ""
    """Why it may have no interval."""


def names_one_system(cells: Iterable[tuple[object, object]]) -> bool:
    """Whether an item with these columns and values is one system's response, and no pair."""
    filled = {str(column).strip().lower() for column, value in cells if value}
    return SYSTEM in filled and SECOND_SYSTEM not in filled


def read_responses(items: pd.DataFrame) -> Responses:
    # Of two columns that differ only in case, the first counts.
    columns = {str(name).strip().lower(): name for name in reversed(items.columns)}

    def column(name: str) -> pd.Series:
        if name not in columns:
            return pd.Series("", index=items.index, dtype="str")
        return as_text(items[columns[name]]).str.strip()

    items = items[(column(SYSTEM) != "") & (column(SECOND_SYSTEM) == "")].sort_values("item")
    labels = pd.DataFrame({name: column(name) for name in (SYSTEM, *FACETS)}).reset_index(drop=True)
    names = pd.Index(items["item"])
    together = column("group").where(column("group") != "", column(SOURCE))
    versions = {
        name.partition(".")[2]: column(name).replace(NO_RESPONSE, "").tolist()
        for name in columns
        if name.partition(".")[0] == "response"
    }
    references = [column(name).tolist() for name in sorted(columns) if REFERENCE.fullmatch(name)]
    return Responses(
        items=names,
        groups=find_dependence(names, items.assign(group=together)).groups,
        labels=labels,
        texts=[
            _original_response(
                {tag: texts[row] for tag, texts in versions.items() if texts[row]}, language
            )
            for row, language in enumerate(labels["language"])
        ],
        references=[
            tuple(texts[row] for texts in references if versions and texts[row])
            for row in range(len(names))
        ],
        confidences=column("confidence").tolist(),
        in_sample=_read_marks(column(IN_SAMPLE), names),
        pools=[names_in(cell) for cell in column("pools")],
    )


def _read_marks(cells: pd.Series, names: pd.Index) -> np.ndarray:
    marks = cells.str.lower().map(MARKS).to_numpy(float)
    if len(wrong := np.flatnonzero(np.isnan(marks) & (cells != ""))):
        name, cell = names[wrong[0]], cells.iloc[wrong[0]][:20]
        raise DataError(f"items: {name!r} has {cell!r} for {IN_SAMPLE}, which takes true or false")
    return marks


def _original_response(versions: dict[str, str], language: str) -> str | None:
    """Returns the response in the item's own language. The others are translations."""
    tag = language.lower().replace("_", "-")
    related = [each for each in versions if each.partition("-")[0] == tag.partition("-")[0]]
    for candidates in ([tag], related, [""], list(versions)):
        if len(candidates) == 1 and candidates[0] in versions:
            return versions[candidates[0]]
    return None if versions else ""
