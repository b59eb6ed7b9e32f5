"""Studies on which a sentence would be false, or true, and whether the report prints it.

Each case draws one study and returns its checks. A check's name starts with its kind: `false` for
a false sentence, `finds` for a true one, `covers` for an interval, and `planned` for the
power that the planner promised.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.validity import decisions, plans
from benchmarks.validity import reading as says
from benchmarks.validity.reading import Checks, Random, Reading
from benchmarks.validity.worlds import (
    CEILING_60,
    CEILING_75,
    EVEN,
    EXTREME,
    MIDDLE,
    SHAPES,
    Pool,
    World,
    blur,
    draw,
    flags,
    on_scale,
)

ITEMS, POPULATION = 600, 200_000
A, B = Pool("a"), Pool("b")
RARE = Pool("a", flags(0.03))
USES = {
    "one pool gives 60% fives": (A, Pool("b", CEILING_60)),
    "one pool gives 75% fives": (A, Pool("b", CEILING_75)),
    "extreme against middle answers": (Pool("a", EXTREME), Pool("b", MIDDLE)),
    "pools flag 3% and 15%": (RARE, Pool("b", flags(0.15))),
}


def everyone(*pools: Pool) -> list[Pool]:
    return [replace(pool, raters=POPULATION) for pool in pools]


def item_means(ratings: pd.DataFrame, pool: str = "a") -> np.ndarray:
    rows = ratings[ratings["pool"] == pool]
    return rows.groupby("item", sort=False)["value"].mean().to_numpy()


def noise_judge(shape: str, random: Random) -> Checks:
    world = World(ITEMS, shape, 1, random, pools=1)
    scores = np.clip(3 + 0.3 * random.normal(size=ITEMS), 1, 5)
    read = Reading(world.ratings(replace(A, icc=0.3)), world.judge("j", scores))
    return {"false praise": read.says(says.AS_GOOD_AS_A_PERSON, says.FOLLOWS)}


def poor_flagger(recall: float, random: Random) -> Checks:
    """The judge flags this share of the worst 3% of items, and nothing else."""
    world = World(ITEMS, "normal", 1, random, pools=1)
    flagged = (world.tastes[0] > stats.norm.ppf(0.97)) & (random.random(ITEMS) < recall)
    read = Reading(world.ratings(RARE), world.judge("j", 1.0 * flagged), level="nominal")
    return {"false praise": read.says(says.AS_GOOD_AS_A_PERSON)}


def annotators_as_judges(pool: Pool, labels: bool, random: Random) -> Checks:
    """The mean of k more annotators is worth k by definition."""
    world = World(ITEMS, "normal", 1, random, pools=1)
    ratings = world.ratings(pool)
    more = world.ratings(replace(pool, raters=POPULATION, per_item=3))["value"].to_numpy()
    more = more.reshape(ITEMS, 3)
    judges = {1: more[:, 0]} | ({} if labels else {3: more.mean(axis=1)})
    tables = [world.judge(f"of-{count}", scores) for count, scores in judges.items()]
    read = Reading(ratings, *tables, level="nominal" if labels else None)
    checks = {
        f"covers a worth of {count}": read.covers(count, "annotators_worth", "a", "", f"of-{count}")
        for count in judges
    }
    return checks


def one_taste(shape: str, pools: tuple[Pool, Pool], random: Random, norms: bool = False) -> Checks:
    world = World(ITEMS, shape, 1, random)
    judge = world.judge("j", on_scale(blur(world.common, 0.8, random), pools[0]))
    read = read_pools(world.ratings(*pools), judge, norms)
    checks = {
        "false lean": read.says(says.LEAN),
        "false rank differently": read.says(says.RANK_DIFFERENTLY),
        "false contested items": "clearly part" in read.text,
        "finds another use of the scale": read.says("differ mainly", "answer differently"),
    }
    if norms:
        return checks
    checks["covers orientation"] = read.covers(0, "orientation", "a", "b", "j")
    if not any(pool.lapses or pool.ambiguity for pool in pools):
        threshold = stats.norm.ppf(1 - pools[1].shares[-1])
        checks["covers threshold"] = read.covers(
            threshold, f"threshold_{len(pools[1].shares)}", "b"
        )
    if len(pools[0].shares) == 2:
        ratio = pools[0].shares[1] / pools[1].shares[1]
        checks["covers risk ratio"] = read.covers(ratio, "risk_ratio", "a", "b")
    return checks


def one_taste_and_no_judge(pools: tuple[Pool, Pool], random: Random) -> Checks:
    """With no judge, the sentence on taste has most of the report's 5% to itself."""
    read = Reading(World(ITEMS, "normal", 1, random).ratings(*pools))
    return {"false rank differently": read.says(says.RANK_DIFFERENTLY)}


def read_pools(ratings: pd.DataFrame, judge: pd.DataFrame, norms: bool) -> Reading:
    if not norms:
        return Reading(ratings, judge)
    by_item = ratings.groupby(["item", "pool", "question"])["value"]
    return Reading(None, judge, norms=by_item.agg(mean="mean", sd="std", n="size").reset_index())


def two_tastes(shape: str, pools: tuple[Pool, Pool], random: Random, norms: bool = False) -> Checks:
    world = World(ITEMS, shape, 0.6, random)
    judge = world.judge("j", on_scale(blur(world.blend(0.5), 0.8, random), pools[0]))
    read = read_pools(world.ratings(*pools), judge, norms)
    return {
        "false lean": read.says(says.LEAN),
        "false pools agree": read.says(says.POOLS_AGREE, "differ mainly"),
        "finds rank differently": read.says(says.RANK_DIFFERENTLY),
        "covers orientation": read.covers(0, "orientation", "a", "b", "j"),
        "covers taste_correlation": read.covers(true_taste(shape), "taste_correlation", "a", "b"),
    }


def normal_scores(values: np.ndarray) -> np.ndarray:
    return stats.norm.ppf((stats.rankdata(values) - 0.5) / len(values))


@cache
def true_taste(shape: str) -> float:
    world = World(POPULATION, shape, 0.6, np.random.default_rng(0))
    return np.corrcoef(list(map(normal_scores, world.tastes)))[0, 1]


def only_what_is_shared(random: Random) -> Checks:
    world = World(ITEMS, "normal", 0.7, random)
    world.tastes = [world.taste(0.2), world.taste(0.35)]
    read = Reading(
        world.ratings(A, B), world.judge("j", on_scale(blur(world.common, 0.9, random), A))
    )
    claims = read.says(says.LEAN) and "only what the pools have in common" not in read.text
    return {
        "false shares a pool's taste": claims or read.says("pool's taste"),
        "finds that it tracks one pool more closely": read.says("tracks the a pool"),
    }


def related_world(design: str, scale: int, random: Random) -> tuple[World, pd.DataFrame]:
    """`scale` multiplies the number of each thing that items share."""
    rows, columns = (60 * scale, 10 * scale) if design != "systems" else (100 * scale, 6 * scale)
    row, column = np.divmod(np.arange(rows * columns), columns)
    of_row, of_column = {"images": (0.6, 0), "crossed": (0.4, 0.2), "systems": (0.3, 0.15)}[design]

    def source() -> np.ndarray:
        shared = np.sqrt(of_row) * draw("normal", rows, random)[row]
        shared += np.sqrt(of_column) * draw("normal", columns, random)[column]
        return shared + np.sqrt(1 - of_row - of_column) * draw("normal", len(row), random)

    world = World(len(row), "normal", 0.3, random, source=source)
    cells = {
        "images": {"image": row, "prompt": "Rate this picture."},
        "crossed": {"image": row, "prompt": column},
        "systems": {"source_item": row, "system": column},
    }[design]
    return world, pd.DataFrame({"item": world.names, **cells})


@cache
def true_pearson() -> float:
    ratings = World(POPULATION, "normal", 0.3, np.random.default_rng(0)).ratings(*everyone(A, B))
    return np.corrcoef(item_means(ratings), item_means(ratings, "b"))[0, 1]


def related_items(design: str, random: Random) -> Checks:
    world, items = related_world(design, 1, random)
    opinion = 0.7 * world.blend(0.5) + np.sqrt(0.51) * world.source()
    read = Reading(world.ratings(A, B), world.judge("j", on_scale(opinion, A)), items=items)
    return {
        "false lean": read.says(says.LEAN),
        "covers orientation": read.covers(0, "orientation", "a", "b", "j"),
        "covers pearson": read.covers(true_pearson(), "pearson", "a", "b"),
    }


def failing_judge(selective: bool, random: Random, share: float = 0.3) -> Checks:
    """Both judges err three times as much on the hard items, which people also like less."""
    world = World(ITEMS, "normal", 1, random, pools=1)
    taste = world.tastes[0]
    hard = blur(-taste, 0.6, random) > stats.norm.ppf(1 - share)
    steady, failing = (
        np.clip(3 + 0.85 * taste + np.where(hard, 1.2, 0.4) * random.normal(size=ITEMS), 1, 5)
        for _ in range(2)
    )
    failing[hard if selective else random.permutation(hard)] = np.nan
    rows = world.judge("failing", failing)
    rows = rows.dropna() if share < 0.1 else rows
    read = Reading(world.ratings(A), world.judge("steady", steady), rows)
    checks = {"false one is better": read.says(says.SOME_ARE_BETTER)}
    if not selective:
        return checks | {"false selective failures": read.says(says.SELECTIVE)}
    return checks | {
        "false praise": read.says(
            rf"failing.*({says.AS_GOOD_AS_A_PERSON})", "(annotator: |^Use ).*failing"
        ),
        "finds selective failures": read.says(says.SELECTIVE),
    }


@cache
def true_match(shape: str, accuracy: float) -> float:
    random = np.random.default_rng(0)
    world = World(POPULATION, shape, 1, random, pools=1)
    scores = on_scale(blur(world.common, accuracy, random), A)
    return np.corrcoef(item_means(world.ratings(*everyone(A))), scores)[0, 1]


def ten_judges(shape: str, accuracy: float, random: Random) -> Checks:
    world = World(100, shape, 1, random, pools=1)
    opinions = (blur(world.common, accuracy, random) for _ in range(10))
    judges = [world.judge(f"j{n}", on_scale(opinion, A)) for n, opinion in enumerate(opinions)]
    read = Reading(world.ratings(A), *judges)
    checks = {"false one is better": read.says(says.SOME_ARE_BETTER)}
    if accuracy == 0:
        return checks | {"false praise": read.says(says.FOLLOWS, says.AS_GOOD_AS_A_PERSON)}
    quoted = re.search(r"people's answers.*? for (j\d) with", read.text)[1]
    too_high = read.figure("pearson", "a", "", quoted)["low"] > true_match(shape, accuracy)
    return checks | {"false height of the quoted match": too_high}


def nothing_to_find(signal: bool, random: Random) -> Checks:
    """Four like pools, five like judges and three questions. Each judge is one more annotator.

    Each question has tastes of another shape. Without `signal`, every answer is noise. With it,
    many sentences are true, and they must not make room for a false one.
    """
    pools = [Pool(name, icc=0.6 * signal) for name in "abcd"]
    ratings, judgments = [], []
    for question, shape in zip(("q1", "q2", "q3"), SHAPES, strict=True):
        world = World(200, shape, 1, random, pools=4)
        ratings.append(world.ratings(*pools, question=question))
        more = world.ratings(*everyone(pools[0]))["value"].to_numpy().reshape(-1, 5)
        judgments += [world.judge(f"j{n}", more[:, n], question) for n in range(5)]
    read = Reading(pd.concat(ratings), *judgments)
    false = [says.POOLS_DIFFER, says.LEAN, says.SOME_ARE_BETTER, says.SELECTIVE]
    false += ["(higher|lower) than", "closer to", "further from", "less of"]
    if not signal:
        false += [says.FOLLOWS, "annotators agree", "passes the test", says.USE]
    return {"false headline in a null report": read.says(*false) or "clearly part" in read.text}


def tie_breaks(pool: Pool, tolerated: int, random: Random) -> Checks:
    """Pool a rates twice, and three times more where its two ratings are too far apart."""
    world = World(ITEMS, "normal", 1, random)
    ratings = world.ratings(pool, replace(pool, name="b"))
    turn = ratings.groupby(["pool", "item"]).cumcount()
    first = ratings["value"].where(turn < 2).groupby([ratings["pool"], ratings["item"]])
    is_settled = first.transform("max") - first.transform("min") <= tolerated
    ratings = ratings[~((ratings["pool"] == "a") & (turn >= 2) & is_settled)]
    read = Reading(ratings, world.judge("j", on_scale(blur(world.common, 0.8, random), pool)))
    return {
        "false pools differ": read.says(says.POOLS_DIFFER),
        "false lean": read.says(says.LEAN),
        "covers orientation": read.covers(0, "orientation", "a", "b", "j"),
    }


def three_annotators(correlation: float, random: Random) -> Checks:
    trio = replace(A, raters=3, per_item=3, own_taste=0.2)
    read = Reading(
        World(ITEMS, "normal", correlation, random).ratings(trio, replace(trio, name="b"))
    )
    if correlation == 1:
        return {"false pools differ": read.says(says.POOLS_DIFFER)}
    return {"finds rank differently": read.says(says.RANK_DIFFERENTLY)}


def rare_third_label(random: Random) -> Checks:
    world, other = (World(ITEMS, "normal", 1, random) for _ in range(2))
    ratings = world.ratings(Pool("a", flags(0.02)), Pool("b", flags(0.05)))
    spam = other.ratings(Pool("a", flags(0.5)), Pool("b", flags(0.5)))["value"]
    labels = np.where(ratings["value"], "hate", np.where(spam, "spam", "fine"))
    return {"false pools agree": Reading(ratings.assign(value=labels)).says(says.POOLS_AGREE)}


def five_against_a_crowd(random: Random) -> Checks:
    world = World(ITEMS, "normal", 1, random)
    read = Reading(world.ratings(replace(A, raters=5), replace(B, raters=200)))
    return {
        "false permutation test": read.figure("permutation_p", "a", "b")["value"] <= 0.05,
        "false pools differ": read.says(says.POOLS_DIFFER),
    }


def three_and_five_percent(random: Random) -> Checks:
    read = Reading(World(ITEMS, "normal", 1, random).ratings(RARE, Pool("b", flags(0.05))))
    return {
        "false pools agree": read.says(says.POOLS_AGREE),
        "covers risk ratio": read.covers(0.6, "risk_ratio", "a", "b"),
    }


@cache
def true_rare_alpha(shape: str) -> float:
    world = World(POPULATION, shape, 1, np.random.default_rng(0), pools=1)
    shares = item_means(world.ratings(*everyone(RARE)))
    return 1 - np.mean(shares * (1 - shares)) * 5 / 4 / (shares.mean() * (1 - shares.mean()))


def rare_alpha(shape: str, random: Random) -> Checks:
    read = Reading(World(200, shape, 1, random, pools=1).ratings(RARE))
    return {"covers α": read.covers(true_rare_alpha(shape), "krippendorff_alpha")}


@cache
def true_lean(shape: str, correlation: float, accuracy: float) -> float:
    random = np.random.default_rng(0)
    world = World(POPULATION, shape, correlation, random)
    scores = on_scale(blur(world.blend(0.65), accuracy, random), A)
    a, b = (np.corrcoef(scores, normal_scores(taste))[0, 1] for taste in world.tastes)
    return a - b


def real_lean(shape: str, correlation: float, accuracy: float, random: Random) -> Checks:
    world = World(626, shape, correlation, random)
    scores = on_scale(blur(world.blend(0.65), accuracy, random), A)
    read = Reading(world.ratings(A, B), world.judge("j", scores))
    truth = true_lean(shape, correlation, accuracy)
    return {
        f"finds the lean, {'related' if correlation else 'unrelated'} pools": read.says(
            "j tracks the a pool"
        ),
        "covers orientation": read.covers(truth, "orientation", "a", "b", "j"),
    }


def by_shape(title: str, case: Callable[..., Checks], *settings: object) -> dict:
    return {f"{title}, {shape}": partial(case, shape, *settings) for shape in SHAPES}


NORMS = tuple(replace(pool, raters=POPULATION) for pool in USES["one pool gives 75% fives"])
LARGE_NORMS = tuple(replace(pool, per_item=60) for pool in NORMS)
CARELESS = RARE, Pool("b", flags(0.15), lapses=0.15)
AMBIGUOUS = {
    f"{use}, items that differ in ambiguity by {spread}": tuple(
        replace(pool, ambiguity=spread) for pool in pools
    )
    for use, pools, spread in (
        ("75% fives", USES["one pool gives 75% fives"], 0.5),
        ("flags of 7% and 50%", (Pool("a", flags(0.07)), Pool("b", flags(0.5))), 0.5),
        ("flags of 3% and 15%", USES["pools flag 3% and 15%"], 0.5),
    )
}
TWO_RATINGS = tuple(replace(pool, per_item=2) for pool in USES["one pool gives 60% fives"])

# By topic, and then by title.
CASES: dict[str, dict[str, Callable[[Random], Checks]]] = {
    "controls": {
        **by_shape("a judge of pure noise, α 0.27", noise_judge),
        "a judge that never flags, 3% harmful": partial(poor_flagger, 0),
        "a judge with 13% recall, 3% harmful": partial(poor_flagger, 0.13),
        "annotators as judges, five points": partial(annotators_as_judges, A, False),
        "annotators as judges, 15% flagged": partial(
            annotators_as_judges, Pool("a", flags(0.15)), False
        ),
        "annotators as judges, unordered labels": partial(
            annotators_as_judges, Pool("a", EVEN), True
        ),
    },
    "one-taste": {
        "tie-breaks in one pool, five points": partial(tie_breaks, A, 1),
        "tie-breaks in one pool, 30% flagged": partial(tie_breaks, Pool("a", flags(0.3)), 0),
        **{k: v for use, pools in USES.items() for k, v in by_shape(use, one_taste, pools).items()},
        "3% and 15%, with 15% careless answers": partial(one_taste, "normal", CARELESS),
        **{title: partial(one_taste, "normal", pools) for title, pools in AMBIGUOUS.items()},
        **{f"{k}, no judge": partial(one_taste_and_no_judge, v) for k, v in AMBIGUOUS.items()},
        "60% fives, two ratings an item, skewed": partial(one_taste, "skewed", TWO_RATINGS),
        "norms of 5, 75% fives, skewed": partial(one_taste, "skewed", NORMS, norms=True),
        "norms of 60, 75% fives, skewed": partial(one_taste, "skewed", LARGE_NORMS, norms=True),
    },
    "two-tastes": {
        **by_shape("one pool gives 75% fives", two_tastes, USES["one pool gives 75% fives"]),
        **by_shape("pools flag 3% and 15%", two_tastes, USES["pools flag 3% and 15%"]),
        "norms of 5, 75% fives, normal": partial(two_tastes, "normal", NORMS, norms=True),
        "norms of 60, 75% fives, normal": partial(two_tastes, "normal", LARGE_NORMS, norms=True),
        "the judge sees only what the pools share": only_what_is_shared,
    },
    "related-items": {
        "60 images, ten items each, one prompt for all": partial(related_items, "images"),
        "60 images crossed with 10 prompts": partial(related_items, "crossed"),
        "100 prompts crossed with 6 systems": partial(related_items, "systems"),
    },
    "judges": {
        "two like judges, one fails on the hard 30%": partial(failing_judge, True),
        "two like judges, one fails on a random 30%": partial(failing_judge, False),
        "two like judges, one has no rows for the hard 8%": partial(
            failing_judge, True, share=0.08
        ),
        "ten judges of pure noise": partial(ten_judges, "normal", 0),
        **by_shape("ten equal judges", ten_judges, 0.6),
    },
    "null": {
        "like pools and judges": partial(nothing_to_find, True),
        "every answer is noise": partial(nothing_to_find, False),
    },
    "few-and-rare": {
        "five annotators against a crowd of 200": five_against_a_crowd,
        "three annotators a pool, one taste": partial(three_annotators, 1),
        "three annotators a pool, unrelated tastes": partial(three_annotators, 0),
        "three labels, one of them at 2% and 5%": rare_third_label,
        "pools flag 3% and 5%": three_and_five_percent,
        **by_shape("200 items, 3% flagged", rare_alpha),
    },
    "leans": {
        **by_shape("unrelated pools", real_lean, 0, 0.7),
        **by_shape("pools correlate 0.6", real_lean, 0.6, 0.7),
    },
    "decisions": decisions.CASES,
    "plans": plans.CASES,
}
