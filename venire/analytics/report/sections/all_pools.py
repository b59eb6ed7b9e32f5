"""All pools at once: the map of their tastes, and the shares of the variance."""

from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from venire.analytics.report.blocks import Chart, Section
from venire.analytics.report.charts.heat_map import MAX_NAMED, draw_heat_map
from venire.analytics.report.charts.intervals import Row, interval_chart
from venire.analytics.report.figures import Figure
from venire.analytics.report.findings.all_pools import taste_groups
from venire.analytics.report.findings.variance import attribute_sources, pool_source
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.question import Question
from venire.analytics.report.tables import Column, Entry, ReportTable
from venire.palette import JUDGE_COLOUR
from venire.stats.pools.groups import cluster_order

MIN_MAPPED = 4
# The first of these that the pairs have is drawn.
MEASURES = {
    "taste_correlation": "How well each two pools' tastes match, with noise set aside.",
    "xrr_normalized": "Each two pools' agreement, as a share of that within them (normalised xRR).",
    "pearson": "The correlation of each two pools' item means, which noise lowers (Pearson r).",
}
ONE_PAIR = (
    "So many pools are not compared pair by pair. For the verdict on two of them, their contested "
    "items and the judges' leanings, choose the two at the top of the Report tab, or add "
    "--compare POOL,POOL to the command."
)
SHARES = (
    "Leniency is scoring every item higher or lower. Taste is liking particular items more. Each "
    "source is measured with the others allowed for, and the shares add up to 100%."
)


class PoolMap(NamedTuple):
    """The pools in the order of the map, with their groups (0 for none) and their likenesses."""

    metric: str
    pools: list[PoolOrJudge]
    groups: list[int]
    values: np.ndarray


def many_pools(question: Question) -> Section:
    if question.pairs or not question.figure("overall_taste_correlation").computed:
        return Section("")
    found = _pool_map(question)
    charts = _chart(question, found) if found else []
    tables = [_nearest_table(question, found)] if found else []
    return Section("Do the pools agree?", charts, tables, remark=ONE_PAIR)


def heat_map(question: Question) -> list[Chart]:
    found = _pool_map(question) if len(question.pools) >= MIN_MAPPED else None
    return _chart(question, found) if found else []


def _pool_map(question: Question) -> PoolMap | None:
    pools, pairs = question.pools, question.subjects("pool", "versus")
    place = {pool: index for index, pool in enumerate(pools)}
    for metric in MEASURES:
        values = np.full((len(pools),) * 2, np.nan)
        for a, b, *_ in pairs:
            if a and b and (value := question.figure(metric, a, b).value) is not None:
                values[place[a], place[b]] = values[place[b], place[a]] = value
        if np.isfinite(values).any():
            break
    else:
        return None
    number = {pool: n for n, group in enumerate(taste_groups(question), 1) for pool in group}
    order = cluster_order(values)
    # A group's pools move up to its first, so that one outline holds them.
    keys = [number.get(pools[index], pools[index]) for index in order]
    order = [order[at] for at in sorted(range(len(keys)), key=lambda at: keys.index(keys[at]))]
    pools = [pools[index] for index in order]
    return PoolMap(metric, pools, [number.get(p, 0) for p in pools], values[np.ix_(order, order)])


def _chart(question: Question, found: PoolMap) -> list[Chart]:
    words = [MEASURES[found.metric], "Like pools lie together, and columns are in the rows' order."]
    words.append(
        "An outline marks a group that held on items that it was not found on."
        if any(found.groups)
        else "No group is shown to be real, so a block may be chance."
    )
    if np.isnan(found.values).sum() > len(found.pools):
        words.append("A dash marks a pair with too few common items, or too much noise.")
    if len(found.pools) > MAX_NAMED:
        for group, run in groupby(range(len(found.pools)), found.groups.__getitem__):
            title = f"Group {group}" if group else "In no group" if any(found.groups) else "Rows"
            names = (f"{place + 1}\u00a0{found.pools[place]}" for place in run)
            words.append(f"{title}: {', '.join(names)}.")
    draw = partial(draw_heat_map, found.values, [pool.label for pool in found.pools], found.groups)
    return [Chart(question.name, "Which pools go together", " ".join(words), draw, found.pools)]


def _nearest_table(question: Question, found: PoolMap) -> ReportTable:
    rows: list[list[Entry]] = []
    for pool, group, values in zip(found.pools, found.groups, found.values, strict=True):
        if np.isfinite(values).any():
            row: list[Entry] = [pool, str(group or ""), Figure("", float(np.nanmean(values)))]
            for other in (np.nanargmax(values), np.nanargmin(values)):
                row += [found.pools[other], Figure("", float(values[other]))]
            rows.append(row)
    headings = {"pool": "Pool", "group": "Group", "mean_match": "With the others"}
    headings |= {"nearest": "Most like", "nearest_match": "Match"}
    headings |= {"furthest": "Least like", "furthest_match": "Match"}
    caption = (
        f"{MEASURES[found.metric]} The highest and the lowest of many are partly luck. The results "
        "table has every pair."
    )
    columns = [Column(name, heading, essential=True) for name, heading in headings.items()]
    title, folded = "Each pool against the others", len(rows) > MAX_NAMED / 2
    return ReportTable(question.name, title, caption, columns, rows, folded)


def sources_of_variance(question: Question) -> Section:
    if not question.figure("variance_item").defined:
        return Section("")
    figures = [("The item", question.figure("variance_item"))]
    for source in (pool_source(question)._replace(name="Pool"), *attribute_sources(question)):
        figures += [(f"{source.name}: taste", source.taste)]
        figures += [(f"{source.name}: leniency", source.leniency)]
    figures += [
        ("Other use of the scale", question.figure("variance_scale_use")),
        ("Annotator: leniency", question.figure("variance_annotator")),
        ("Personal taste and noise", question.figure("variance_noise")),
    ]
    rows = [Row(label, figure, JUDGE_COLOUR) for label, figure in figures if figure.defined]
    title = "Shares of the variance"
    charts = interval_chart(question, title, SHARES, rows, question.pools)
    columns = [Column("source", "Source", essential=True), Column("share", "Share", True, True)]
    table = ReportTable(question.name, title, SHARES, columns, figures, folded=True)
    return Section("Where does the variance come from?", charts, [table])
