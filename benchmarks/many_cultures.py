"""Are the claims about all pools at once true? Run: python -m benchmarks.many_cultures

Each study gets only the figures about all its pools. So its family of claims is smaller than a
report's, and a false claim is easier to make.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import click
import numpy as np

from benchmarks.many_cultures_worlds import Cultures
from benchmarks.validity.__main__ import show
from benchmarks.validity.reading import Checks, Random
from benchmarks.validity.targets import check_cases
from benchmarks.validity.worlds import CEILING_60, CEILING_75, EVEN, EXTREME, MIDDLE, flags
from venire.analytics.report.build import ReportInput, build_report
from venire.analytics.report.render import render_report
from venire.stats.claims import adjust_p_values
from venire.stats.inputs import check_tables
from venire.stats.pools.groups import drop_unclaimed_groups
from venire.stats.pools.overall import compare_all_pools
from venire.stats.question import build_question
from venire.stats.results import Figure, Recorder
from venire.stats.scale_inference import infer_coding
from venire.stats.uncertainty.resampling import Resampler

NINE = Cultures(pools=9)
USES = (EVEN, CEILING_75, EXTREME, MIDDLE, CEILING_60)
ONE_IS_OLDER = ((0.6, 0.3, 0.1), (0.1, 0.3, 0.6))
TWO = Cultures(pools=2, items=300, raters=50, per_item=5, ages=ONE_IS_OLDER)
# The variance that each claim is about. The claim is false where that is 0.
CLAIMS = {
    "variance_pool_taste": "pool_taste",
    "variance_pool_leniency": "pool_leniency",
    "variance_attribute_taste": "age_taste",
    "variance_attribute_leniency": "age_leniency",
}


@np.errstate(all="ignore")
def figures_of(world: Cultures, random: Random) -> list[Figure]:
    ratings, raters = world.study(random)
    tables, out = check_tables(ratings, raters=raters), Recorder()
    answers = tables.ratings["value"], tables.judgments, tables.norms["mean"]
    question = build_question(tables, infer_coding("q", None, None, *answers), Resampler(400, 0))
    compare_all_pools(out, question)
    adjust_p_values(out.figures)
    drop_unclaimed_groups(out.figures)
    return out.figures


def groups(world: Cultures, random: Random) -> Checks:
    figures = figures_of(world, random)
    found = {figure.metric: figure for figure in figures}
    group = {f.subject.pool: f.value for f in figures if f.metric == "taste_group"}
    bloc = dict(zip(world.names, np.resize(world.blocs, world.pools), strict=True))
    links = {(number, bloc[name]) for name, number in group.items()}
    overall = found["overall_taste_correlation"]
    if not (world.bloc_taste or world.pool_taste):
        about_taste = overall, found["taste_groups"], found["variance_pool_taste"]
        return {"false difference in taste, or groups": any(f.is_claimed for f in about_taste)}
    if not world.bloc_taste:
        truth = world.item / (world.item + world.pool_taste)
        return {
            "false groups": bool(group),
            "finds that tastes differ": overall.is_claimed,
            "covers the overall correlation": overall.low <= truth <= overall.high,
        }
    shared = {name for name in bloc if list(bloc.values()).count(bloc[name]) > 1}
    is_wrong = len(links) > min(len({n for n, _ in links}), len({b for _, b in links}))
    return {
        "false group: it joins two blocs or splits one": is_wrong,
        "finds groups": bool(group),
        "finds every bloc whole": set(group) == shared and not is_wrong,
    }


def variance(world: Cultures, random: Random) -> Checks:
    found = {figure.metric.removesuffix(".age"): figure for figure in figures_of(world, random)}
    checks = {
        f"{'finds' if getattr(world, part) else 'false'} {part}": found[metric].is_claimed
        for metric, part in CLAIMS.items()
        if metric in found and (part.endswith("taste") or len(world.shares or [0]) == 1)
    }
    for metric, truth in world.true_shares().items() if world.shares is None else ():
        if truth:
            checks[f"covers {metric}"] = found[metric].low <= truth <= found[metric].high
    return checks


def _cases(check: object, base: Cultures, changes: dict[str, dict]) -> dict:
    return {title: partial(check, replace(base, **keys)) for title, keys in changes.items()}


EVERY_PART = {"pool_taste": 0.15, "pool_leniency": 0.1, "age_taste": 0.15, "age_leniency": 0.1}
TOPICS = {
    "one-taste": _cases(
        groups,
        NINE,
        {
            "five uses of the scale, skewed taste": {
                "shares": USES,
                "shape": "skewed",
                "ambiguity": 0.4,
            },
            "pools flag 3% and 15%": {
                "shares": (flags(0.03), flags(0.15)),
                "items": 600,
                "ambiguity": 0.4,
            },
            "quiet and very noisy pools": {"noise": (0.2, 1, 5, 50)},
            "five annotators a pool, with tastes of their own": {
                "raters": 5,
                "annotator_taste": 0.3,
            },
        },
    ),
    "groups": _cases(
        groups,
        NINE,
        {
            "all pools differ alike": {"pool_taste": 0.2, "shares": USES, "annotator_taste": 0.15},
            "three blocs that correlate 0.5": {
                "blocs": (0, 1, 2),
                "item": 0.3,
                "bloc_taste": 0.3,
                "items": 300,
                "shares": USES,
            },
            "one pool stands apart": {
                "blocs": (0,) * 8 + (1,),
                "item": 0.3,
                "bloc_taste": 0.3,
                "items": 300,
            },
        },
    ),
    "age": _cases(
        variance,
        TWO,
        {
            "it is age": {"age_taste": 0.2, "age_leniency": 0.15},
            "it is the pool": {"pool_taste": 0.2, "pool_leniency": 0.15},
            "the old flag more, and tastes go by pool": {
                "shares": (flags(0.1),),
                "age_leniency": 0.25,
                "pool_taste": 0.3,
                "items": 600,
            },
            "the old give more extreme answers": {"age_spread": 0.4, "shares": (EVEN, CEILING_60)},
            "every part, on a slider": {**EVERY_PART, "shares": None},
            "every part, five pools of 12 annotators": {
                **EVERY_PART,
                "shares": None,
                "pools": 5,
                "raters": 12,
                "per_item": 3,
            },
        },
    ),
    "hundred": _cases(
        groups,
        Cultures(pools=100, items=100, raters=8, annotator_taste=0.1, shares=USES),
        {"100 pools with one taste": {"noise": (0.35, 1, 0.35)}},
    ),
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*TOPICS, "speed"]))
@click.option("--studies", default=200, show_default=True, help="Simulated studies for each case.")
@click.option("--processes", default=2, show_default=True)
def main(names: tuple[str, ...], studies: int, processes: int) -> None:
    """Run the named topics, or all of them."""
    if "speed" in names or not names:
        speed()
    with ProcessPoolExecutor(processes) as executor:
        for topic, cases in TOPICS.items():
            if topic in names or not names:
                show(topic, check_cases(cases, studies, executor))


def speed() -> None:
    world = Cultures(pools=100, items=600, raters=30, per_item=5, blocs=range(4), bloc_taste=0.3)
    ratings, raters = replace(world, ages=ONE_IS_OLDER).study(np.random.default_rng(0))
    start = time.process_time()
    report = build_report(ReportInput(title="100 pools", ratings=ratings, raters=raters))
    middle, page = time.process_time(), render_report(report, "html")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000  # kB on Linux
    print(
        f"{len(ratings):,} ratings in 100 pools: {middle - start:.1f} s of CPU for the figures, "
        f"{time.process_time() - middle:.1f} s for a page of {len(page) / 1e6:.1f} MB, and "
        f"{megabytes:,.0f} MB of memory"
    )


if __name__ == "__main__":
    main()
