"""Examples of success and failure. A rule picks them, so that nobody chose flattering ones."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

import pandas as pd

from venire.analytics.report.build import Report
from venire.analytics.report.markdown import block_quote, document, escape, table
from venire.analytics.report.pools_and_judges import SIMULATED_NOTE, find_judges, find_pools
from venire.releases.bundle import DATA, first_images
from venire.spec.study.item_turns import readable
from venire.spec.study.items import MESSAGES, TEXT_COLUMNS
from venire.tables.conversations import read_conversation

EACH = 2
MAX_JUDGES_SHOWN = 8
MAX_PAIRS_SHOWN = 3
MAX_CHARACTERS = 600
INTRODUCTION = (
    "These are the extremes, picked by rule, with ties going to the item whose name comes first."
    " They show what success and failure look like, not how common either is. Noise makes an"
    " extreme look larger than it is."
)


def examples(report: Report) -> str:
    blocks = ["# Examples of success and failure", INTRODUCTION]
    if report.analysis is None or report.inputs.items is None:
        return document([*blocks, "There are no ratings to pick examples by."])
    blocks += [SIMULATED_NOTE] * report.analysis.simulated
    items = report.inputs.items.assign(image=first_images).set_index("item")
    labels = [
        {name: party.label for name, party in find(report.inputs).items()}
        for find in (find_pools, find_judges)
    ]
    has_responses = any(column.startswith(("response", MESSAGES)) for column in items.columns)
    for question, means in report.analysis.item_means.groupby("question", sort=False):
        text = report.inputs.question_texts.get(str(question), "")
        blocks += [f"## {escape(question)}", escape(text)]
        for heading, chosen in _selections(means, has_responses):
            blocks += [f"### {heading}"] * bool(chosen)
            for item in chosen:
                blocks += _item_blocks(item, items)
                blocks.append(_answers_table(means[means["item"] == item], *labels))
    return document(blocks)


def _selections(means: pd.DataFrame, has_responses: bool) -> Iterator[tuple[str, list[str]]]:
    judged = means[means["judge"] != ""]
    pools = {escape(name): rows for name, rows in means[means["pool"] != ""].groupby("pool")}
    for pool, rated in pools.items():
        closest, furthest = _extremes(_distances(rated, judged))
        yield f"Success: the judges are closest to {pool}", closest
        yield f"Failure: the judges are furthest from {pool}", furthest
        if has_responses:
            lowest, highest = _extremes(rated.set_index("item")["mean"])
            yield f"Responses with the highest mean in {pool}", highest
            yield f"Responses with the lowest mean in {pool}", lowest
    for one, other in list(combinations(pools, 2))[:MAX_PAIRS_SHOWN]:
        closest, furthest = _extremes(_distances(pools[one], pools[other]))
        yield f"{one} and {other} agree most", closest
        yield f"{one} and {other} differ most", furthest


def _distances(one: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """Returns each item's mean distance, or for labels its share of other answers."""
    both = one.merge(others, on="item", suffixes=("", "_other"))
    if both["mean"].notna().any():
        distance = (both["mean"] - both["mean_other"]).abs()
    else:
        both = both[(both["majority"] != "") & (both["majority_other"] != "")]
        distance = (both["majority"] != both["majority_other"]).astype(float)
    return distance.groupby(both["item"]).mean()


def _extremes(values: pd.Series) -> tuple[list[str], list[str]]:
    """Returns the lowest and the highest items. One that ties with the lowest is not a highest."""
    values = values.dropna().round(9).sort_index()
    highest = values[values > values.min()].sort_values(ascending=False, kind="stable")[:EACH]
    lowest = values.drop(highest.index).sort_values(kind="stable")[:EACH]
    return list(lowest.index), list(highest.index)


def _item_blocks(item: str, items: pd.DataFrame) -> Iterator[str]:
    cells = items.loc[[item]].iloc[0] if item in items.index else pd.Series()
    yield f"#### {escape(item)}" + (f" ({escape(cells['system'])})" if cells.get("system") else "")
    if cells.get("image"):
        yield f"![The item's image]({DATA}/{cells['image']})"
    for column, text in cells.items():
        if text and str(column).partition(".")[0] in TEXT_COLUMNS:
            yield f"{escape(column)}:\n{block_quote(_excerpt(str(column), text))}"


def _excerpt(column: str, text: str) -> str:
    """Returns the start of a text, or the end of a conversation, which is what was rated."""
    if column.startswith(MESSAGES):
        with suppress(ValueError):  # it may be among the study's `metadata_columns`
            text = readable(MESSAGES, read_conversation(text).cell())
        return text if len(text) <= MAX_CHARACTERS else f"…{text[-MAX_CHARACTERS:]}"
    return text if len(text) <= MAX_CHARACTERS else f"{text[:MAX_CHARACTERS]}…"


def _answers_table(means: pd.DataFrame, pools: dict[str, str], judges: dict[str, str]) -> str:
    shown = pd.concat([means[means["pool"] != ""], means[means["pool"] == ""][:MAX_JUDGES_SHOWN]])
    rows = []
    for row in shown.to_dict("records"):
        who = f"pool {pools[row['pool']]}" if row["pool"] else f"judge {judges[row['judge']]}"
        mean = "" if pd.isna(row["mean"]) else f"{row['mean']:.2f}".replace("-", "−")
        rows.append((who, mean, row["majority"], row["n"] if row["pool"] else ""))
    return table(["Who", "Mean", "Commonest answer", "Ratings"], rows)
