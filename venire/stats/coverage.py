"""How often a judge that may abstain gives an answer."""

from venire.stats.item_values import ItemValues
from venire.stats.pool import Pool
from venire.stats.question import Judge, Question
from venire.stats.results import Sheet

# The `model`, in the judges table, of a judge that could have abstained even if it never did.
ENSEMBLE = "ensemble"


def describe_coverage(sheet: Sheet, question: Question, pool: Pool | None, judge: Judge) -> None:
    """Of all the items that the judge was asked, or of those among them that the pool rated."""
    judges = question.rows.judges
    is_ensemble = "model" in judges and judge.name in set(
        judges["judge"][judges["model"] == ENSEMBLE]
    )
    if is_ensemble or judge.abstained.any():
        asked = judge.asked if pool is None else judge.asked & pool.rated
        share = question.sample(asked).mean(ItemValues(1.0 * judge.answered))
        sheet.add("coverage", share.noting(f"{judge.abstained[asked].sum():,} abstained"))
    if pool is None and judge.abstained.any():
        message = (
            f"{judge.name} abstained on {judge.abstained[judge.asked].mean():.1%} of its items."
        )
        sheet.warn("abstentions", f"{message} Its figures are on the rest, which may be easier.")
