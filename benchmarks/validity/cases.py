"""The simulated designs on which the statistics are tried."""

from dataclasses import dataclass, replace

from venire.stats import Design, JudgeDesign, PoolDesign

NEUTRAL = JudgeDesign(name="neutral")
LEANING = JudgeDesign(name="leaning", favours="a", lean=0.65, baseline="neutral")
A, B = PoolDesign(name="a"), PoolDesign(name="b")
OPPOSED = Design(correlation=-0.12, group_size=2, pools=(A, B), judges=(NEUTRAL, LEANING))
IDENTICAL = Design(correlation=1, pools=(A, B))


@dataclass(frozen=True)
class Case:
    title: str
    design: Design
    level: str = "ordinal"

    @property
    def has_orientation(self) -> bool:
        return bool(self.design.judges) and self.level != "nominal"

    @property
    def pools_are_identical(self) -> bool:
        return self.design.correlation == 1


def both_pools(design: Design, **changes: float) -> Design:
    return replace(design, pools=tuple(replace(pool, **changes) for pool in design.pools))


CASES = {
    "like": Case("like pools", OPPOSED),
    "lenient": Case(
        "one pool half a point more lenient", replace(OPPOSED, pools=(A, replace(B, mean=3.5)))
    ),
    "noisy": Case(
        "unequal noise and annotators per item",
        replace(
            OPPOSED,
            pools=(
                replace(A, alpha=0.8, ratings_per_item=7),
                replace(B, alpha=0.4, ratings_per_item=3),
            ),
        ),
    ),
    "unequal": Case(
        "unequal leniency, noise and annotators per item",
        replace(
            OPPOSED,
            pools=(
                replace(A, alpha=0.8, ratings_per_item=7),
                replace(B, alpha=0.4, ratings_per_item=3, mean=3.5),
            ),
        ),
    ),
    "close": Case("pools correlate 0.6", replace(OPPOSED, correlation=0.6)),
    "small": Case(
        "60 items, 15 annotators a pool",
        replace(both_pools(OPPOSED, annotators=15, ratings_per_item=3), items=60, group_size=1),
    ),
    "panel": Case(
        "five annotators a pool, who all rate all 200 items",
        replace(both_pools(OPPOSED, annotators=5), items=200),
    ),
    "origins": Case(
        "300 items, judges of two origins that fail on 1% and 10%",
        replace(
            OPPOSED,
            items=300,
            judges=(
                replace(NEUTRAL, origin="b", failure_rate=0.01),
                replace(LEANING, origin="a", failure_rate=0.1, baseline=""),
            ),
        ),
    ),
    "labels": Case(
        "300 items, judges on four unordered labels",
        replace(OPPOSED, points=4, items=300),
        "nominal",
    ),
    "identical": Case("identical pools", IDENTICAL),
    "identical-few": Case(
        "identical pools of 12 annotators with strong habits",
        replace(both_pools(IDENTICAL, annotators=12, leniency_share=0.5), items=200),
    ),
    "identical-binary": Case(
        "identical pools, a yes-or-no question",
        replace(both_pools(IDENTICAL, mean=1.25, alpha=0.4), points=2, items=300),
        "nominal",
    ),
    "identical-labels": Case(
        "identical pools, four unordered labels",
        replace(IDENTICAL, points=4, items=300),
        "nominal",
    ),
}
