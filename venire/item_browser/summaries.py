"""The report's figures on each item, laid out so that a page can search and sort them."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import pandas as pd

from venire.analytics.report.build import Report
from venire.analytics.report.page import coding_of
from venire.analytics.scores import analysed_fields
from venire.analytics.tables.base import where
from venire.analytics.tables.reading import raw_batches
from venire.annotation.models import Study
from venire.stats import Scale
from venire.stats.follow_up import widest_gaps
from venire.stats.names import factorize_names, positions_in
from venire.stats.question import MAX_PAIRED_POOLS

FIGURES = {"pool": ("mean", "majority", "n"), "judge": ("mean", "majority")}


def column_of(kind: str, name: str, figure: str) -> str:
    """Names the column of a figure, where `kind` is "pool" or "judge"."""
    return f"{kind}/{figure}/{name}"


def item_parts(study: Study, report: Report, columns: Sequence[str]) -> dict[str, Any]:
    """Returns the Items tab's snapshot parts, indexed by item id. `columns` can be filtered by."""
    inputs, analysis = report.inputs, report.analysis
    assert inputs.items is not None
    stored = chain.from_iterable(raw_batches(study.items.values_list("name", "pk")))
    ids = pd.Series(dict(stored), dtype="int64")
    items = _by_id(inputs.items.set_index("item", drop=False), ids).astype("str").fillna("")
    filters = items[[column for column in columns if column in items]]
    words = items["item"]
    for column in items.columns.drop("item"):
        words = words + "\n" + items[column]
    judges: dict[Any, bool] = {}
    if inputs.judgments is not None:
        judges = inputs.judgments.groupby("judge", sort=False)["simulated"].any().to_dict()
    questions = list(analysed_fields(study))
    parts: dict[str, Any] = {
        "items": filters.astype("category"),
        "items/words": words.str.casefold().to_frame("words"),
        "items/outline": {
            "questions": questions,
            "codings": {
                name: coding_of(scale, inputs.answer_labels.get(name, {}))
                for name, scale in inputs.scales.items()
            },
            "filters": {name: sorted(set(filters[name].unique()) - {""}) for name in filters},
            "has_many_pools": inputs.ratings["pool"].nunique() > MAX_PAIRED_POOLS,
            "judges": list(judges),
            "simulated_judges": [name for name, simulated in judges.items() if simulated],
            "simulated_pools": list(inputs.ratings["pool"][inputs.ratings["simulated"]].unique()),
        },
    }
    for question in questions:
        parts[f"figures/{question}"] = _by_id(_figures(report, question), ids)
    tested = ["question", "pool", "versus", "item"]
    parts["items/contested"] = (
        analysis.contested[tested] if analysis else pd.DataFrame(columns=tested)
    )
    return parts


def _by_id(table: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    """Indexes a table by item id in place of name. An item that was removed meanwhile drops out."""
    positions = positions_in(ids.index, table.index)
    return where(table, positions >= 0).set_axis(ids.to_numpy()[positions[positions >= 0]])


def _figures(report: Report, question: str) -> pd.DataFrame:
    analysis = report.analysis
    if analysis is None or question not in analysis.scales:
        return pd.DataFrame()
    means = where(analysis.item_means, analysis.item_means["question"] == question)
    # Rows go by the item's position among the sorted names, since numbers align much faster.
    positions, items = factorize_names(means["item"], sort=True)
    means = means.set_axis(positions)
    columns = {
        column_of(kind, str(name), figure): rows[figure]
        for kind, figures in FIGURES.items()
        for name, rows in means.loc[means[kind] != "", [kind, *figures]].groupby(kind)
        for figure in figures
    }
    pooled = means.loc[means["pool"] != "", ["item", "pool", "mean"]]
    if pooled["mean"].notna().any():  # from the means, so that a pool of published norms counts
        gaps = widest_gaps(pooled.rename(columns={"mean": "value"}), Scale("interval"))
    else:
        ratings = report.inputs.ratings
        gaps = widest_gaps(ratings[ratings["question"] == question], analysis.scales[question])
    widest = gaps.drop(columns="item").set_axis(positions_in(items, gaps["item"]))
    widest = widest.astype({"label": "str", "selected_gap": float})
    table = pd.DataFrame(columns).join(widest.rename(columns={"selected_gap": "gap"}))
    table = table.set_axis(items[table.index])
    contested = analysis.contested["item"][analysis.contested["question"] == question]
    return table.assign(contested=positions_in(contested, table.index) >= 0)
