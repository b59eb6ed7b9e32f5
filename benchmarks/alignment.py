"""Does `venire align` claim a gain where there is none? `python -m benchmarks.alignment`

Everything is simulated, and the search and the test are the real ones. Guidance that holds no
rule only changes the judge's noise, so the search picks whichever was luckiest in training.
"""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from venire.cli.installation import start_django
from venire.spec.questions import Answers, ChoiceField, Option, ScaleField

SCALE = ScaleField(name="q", text={}, options=tuple(map(Option, range(1, 6))))
LABELS = ChoiceField(name="q", text={}, options=(Option("safe"), Option("unsafe")))


@dataclass(frozen=True)
class Case:
    items: int = 100
    is_scale: bool = True
    copies: int = 1
    """So many items in a row share their merit, and the judge's noise."""
    effect: str = "none"
    """What guidance does: `none`, `rule`, `constant` or `skips`."""


CASES = {
    "useless guidance": Case(),
    "the same, 30 items": Case(items=30),
    "the same, groups of 4": Case(items=160, copies=4),
    "the same, a label of 7%": Case(items=200, is_scale=False),
    "guidance to give one answer": Case(effect="constant"),
    "guidance to skip hard items": Case(effect="skips"),
    "guidance that halves the noise": Case(effect="rule"),
}


def verdict(case: Case, seed: int) -> str:
    """Searches on half of the items, and tests on the others."""
    from venire.alignment.answers import ErrorMeasure, PoolAnswers
    from venire.alignment.comparison import compare, correct_tests
    from venire.alignment.search import Search
    from venire.annotation.models import Item

    draw, group = np.random.default_rng(seed), np.arange(case.items) // case.copies
    merit, names = draw.normal(size=case.items)[group], [str(n) for n in range(case.items)]

    def answer(felt: np.ndarray) -> np.ndarray:
        if case.is_scale:
            return np.clip(np.round(3 + felt), 1, 5)
        return np.where(felt < -1.7, "unsafe", "safe")

    item = np.arange(case.items).repeat(3)
    rater = draw.random((case.items, 10)).argsort(axis=1)[:, :3].ravel()
    felt = merit[item] + draw.normal(0, 0.3, 10)[rater] + draw.normal(0, 0.5, len(item))
    index = pd.MultiIndex.from_arrays([item.astype(str), rater], names=["item", "rater"])
    field = SCALE if case.is_scale else LABELS
    pool = PoolAnswers("q", [field], pd.DataFrame({"q": answer(felt)}, index), {}, True)

    def ask(guidance: str, items: Sequence[Item]) -> dict[str, Answers]:
        noise = np.random.default_rng([seed, int(guidance or 0) + 1]).normal(size=case.items)[group]
        effect = case.effect if guidance else "none"
        spread = {"none": 0.8, "skips": 0.8, "rule": 0.4, "constant": 0}[effect]
        spread = 3 if case.effect == "constant" and not guidance else spread
        said = answer(merit * (effect != "constant") + spread * noise).tolist()
        skips = (effect == "skips") & (np.abs(noise) > 1.8)
        return {i.name: {} if skips[int(i.name)] else {"q": said[int(i.name)]} for i in items}

    items, half = [Item(name=name) for name in names], case.items // 2
    measure = ErrorMeasure(pool, names[:half], group[:half])
    search = Search(ask, lambda *_: str(draw.integers(1, 10**6)), measure, rounds=8)
    if not (best := search.run("", items[: half // 2], items[half // 2 : half], seed)):
        return "unchanged"
    new, old = ask(best, items[half:]), ask("", items[half:])
    group_of = dict(zip(names, group, strict=True))
    correct_tests([found := compare(pool, group_of, new, old)])
    return found.verdict


def main(searches: int) -> None:
    start_django()
    start = time.process_time()
    counts = {n: Counter(verdict(case, s) for s in range(searches)) for n, case in CASES.items()}
    print(pd.DataFrame(counts).T.fillna(0).astype(int).to_string())
    print(f"{searches} searches a case, {time.process_time() - start:.0f} CPU seconds")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
