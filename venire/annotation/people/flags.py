"""Signs that someone was not paying attention.

A flag is for the researcher to look at; it excludes nobody. No flag rests on disagreeing with
the majority, and nobody is compared with another pool.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median

MIN_TIMED_ITEMS = 5
SPEED_RATIO = 1 / 3
MIN_STRAIGHT_ITEMS = 10
STRAIGHT_SHARE = 0.9
MIN_REPEATS = 3
# Random answers on five points lie 0.4 of the scale apart.
MAX_REPEAT_DISTANCE = 0.3
# A gold item that this share of otherwise unflagged people miss is a matter of taste.
DISPUTED_GOLD_SHARE = 0.08


@dataclass
class Conduct:
    """What one annotator did."""

    answers: dict[Hashable, Hashable] = field(default_factory=dict)
    """By item."""
    seconds: list[float] = field(default_factory=list)
    skipped: int = 0
    attention: list[bool] = field(default_factory=list)
    gold: dict[Hashable, bool] = field(default_factory=dict)
    """Whether each gold item was passed."""
    repeat_distances: list[float] = field(default_factory=list)
    """From 0 (the same answers) to 1 (opposite ones)."""

    @property
    def median_seconds(self) -> float | None:
        return median(self.seconds) if self.seconds else None

    @property
    def repeat_distance(self) -> float | None:
        return fmean(self.repeat_distances) if self.repeat_distances else None


@dataclass(frozen=True)
class PoolFlags:
    flags: list[list[str]]
    """For each annotator, in the order given."""
    disputed_gold: set[Hashable]


def flag_pool(pool: Sequence[Conduct], min_seconds: float) -> PoolFlags:
    """Flags each annotator of one pool, and finds the gold items that attentive people dispute."""
    timed = [median(person.seconds) for person in pool if len(person.seconds) >= MIN_TIMED_ITEMS]
    too_fast = max(min_seconds, SPEED_RATIO * median(timed or [0]))
    suspected = {item for person in pool if _usual_answer(person) for item in person.answers}
    given: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
    for person in pool if suspected else ():
        for item in suspected.intersection(person.answers):
            given[item][person.answers[item]] += 1

    flags = []
    for person in pool:
        signs = {
            "attention": _missed_half(person.attention),
            "speed": len(person.seconds) >= MIN_TIMED_ITEMS and median(person.seconds) < too_fast,
            "straight_lining": _is_straight_lining(person, given),
            "skipping": person.skipped > len(person.answers),
            "inconsistent": len(person.repeat_distances) >= MIN_REPEATS
            and fmean(person.repeat_distances) > MAX_REPEAT_DISTANCE,
        }
        flags.append([name for name, is_there in signs.items() if is_there])

    disputed = _disputed_gold([person for person, own in zip(pool, flags, strict=True) if not own])
    for person, own in zip(pool, flags, strict=True):
        fair = [passed for item, passed in person.gold.items() if item not in disputed]
        if fair.count(False) >= 2 and _missed_half(fair):
            own.append("gold")
    return PoolFlags(flags, disputed)


def _missed_half(passed: Sequence[bool]) -> bool:
    return bool(passed) and 2 * passed.count(False) >= len(passed)


def _usual_answer(person: Conduct) -> tuple[Hashable, int] | None:
    """Returns the answer that they nearly always give, if there is one, and how often they do."""
    if len(person.answers) < MIN_STRAIGHT_ITEMS:
        return None
    usual, count = Counter(person.answers.values()).most_common(1)[0]
    return (usual, count) if count >= STRAIGHT_SHARE * len(person.answers) else None


def _is_straight_lining(person: Conduct, given: dict[Hashable, Counter[Hashable]]) -> bool:
    """Whether they nearly always give one answer, where the pool's others mostly give another."""
    if not (found := _usual_answer(person)):
        return False
    usual, count = found
    by_others = sum(given[item][usual] for item in person.answers) - count
    others = sum(given[item].total() - 1 for item in person.answers)
    return by_others < others / 2


def _disputed_gold(unflagged: Sequence[Conduct]) -> set[Hashable]:
    seen = Counter(item for person in unflagged for item in person.gold)
    missed = Counter(
        item for person in unflagged for item, passed in person.gold.items() if not passed
    )
    return {i for i, count in missed.items() if count >= max(2, DISPUTED_GOLD_SHARE * seen[i])}
