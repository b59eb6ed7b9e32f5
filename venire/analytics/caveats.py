"""What a stored study's report leaves out, in sentences for the top of it."""

from collections.abc import Iterator, Mapping

import pandas as pd
from django.db.models import Sum

from venire.analytics.analysed import analysed_fields
from venire.analytics.tables.ratings import uncounted_ratings
from venire.annotation.models import Annotator, Rating, Study
from venire.spec.questions import CANNOT_JUDGE
from venire.stats import Scale, analyze

_HEADLINES = {
    "krippendorff_alpha": "Krippendorff's α in {pool}",
    "xrr": "xRR of {pool} and {versus}",
}


def caveats(study: Study, ratings: pd.DataFrame, *, with_excluded: bool) -> Iterator[str]:
    if with_excluded:
        yield "These figures include the ratings of the excluded annotators."
    if uncounted := uncounted_ratings(study, with_excluded=with_excluded):
        yield f"Ratings on record but left out of every figure: {uncounted}."
    closed = ratings[ratings["question"].isin(list(analysed_fields(study)))]
    unable = closed[closed["value"] == CANNOT_JUDGE].groupby("pool").size()
    if len(unable):
        counts = ", ".join(f"{count:,} in {pool}" for pool, count in unable.items())
        yield f'Answers of "cannot judge", which are in no figure: {counts}.'
    versions = study.ratings.values_list("form_version__number", flat=True).distinct()
    if len(versions) > 1:
        numbers = ", ".join(map(str, sorted(versions)))
        yield f"The form was edited during the study. Ratings of versions {numbers} count together."


def attrition(study: Study, *, with_excluded: bool) -> Iterator[str]:
    """For the methods paragraph: who came, but is in no figure."""
    people = Annotator.objects.filter(pool__study=study)
    counts = {
        "screened out": people.filter(outcome=Annotator.Outcome.SCREENED_OUT).count(),
        "withdrew": study.pools.aggregate(count=Sum("withdrawn_count"))["count"],
        "excluded": 0 if with_excluded else people.exclude(excluded_at=None).count(),
    }
    if listed := ", ".join(f"{count:,} {what}" for what, count in counts.items() if count):
        yield f"Further annotators are in no figure: {listed}."


def effect_of_exclusion(ratings: pd.DataFrame, scales: Mapping[str, Scale]) -> Iterator[str]:
    """`ratings` holds the excluded too. Shows how far the main figures rest on leaving them out."""
    kept = ratings[ratings["status"] != Rating.Status.EXCLUDED]
    if len(kept) in (0, len(ratings)):
        return
    keys = ["question", "metric", "pool", "versus"]
    without, included = (analyze(table, scales=scales, resamples=0) for table in (kept, ratings))
    both = without.merge(included, on=keys, suffixes=("", "_with"))
    both = both[
        both["metric"].isin(list(_HEADLINES)) & ((both["value"] - both["value_with"]).abs() > 1e-9)
    ]
    for question, rows in both.groupby("question", sort=False):
        changes = (
            (_HEADLINES[row["metric"]] + " is {value:.2f} and {value_with:.2f}").format(**row)
            for _, row in rows.head(6).iterrows()
        )
        yield f"Without and with the excluded, for {question}: {'; '.join(changes)}."
