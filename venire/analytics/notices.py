"""Sentences that say what a stored study's report leaves out."""

import math
from collections.abc import Collection, Iterator, Mapping

import pandas as pd
from django.db.models import Sum

from venire.analytics.report.text import and_list
from venire.analytics.tables.rating_arrays import RatingArrays
from venire.analytics.tables.ratings import uncounted_ratings
from venire.annotation.models import Annotator, Rating, Study
from venire.judges.current import current_judges
from venire.judges.progress import judge_progress
from venire.spec.questions import CANNOT_JUDGE
from venire.stats import Scale
from venire.stats.exclusions import agreement_changes
from venire.tables.cells import IN_SAMPLE
from venire.tables.messages import plural

SHOWN_CHANGES = 6
SHOWN_JUDGES = 3


def counting_notices(
    stored: RatingArrays, given: pd.DataFrame, *, with_excluded: bool
) -> Iterator[str]:
    """Says which ratings and answers are counted or left out, and whether the form changed."""
    if with_excluded:
        yield "These figures include the ratings of the excluded annotators."
    if uncounted := uncounted_ratings(stored.study, with_excluded=with_excluded):
        yield f"Ratings on record but left out of every figure: {uncounted}."
    unable = given[given["value"] == CANNOT_JUDGE].groupby("pool").size()
    if len(unable):
        counts = ", ".join(f"{count:,} in {pool}" for pool, count in unable.items())
        yield f'Answers of "cannot judge", which are in no figure: {counts}.'
    if len(used := {kind.form_version for kind in stored.kinds}) > 1:
        versions = stored.study.forms.filter(pk__in=used).values_list("number", flat=True)
        numbers = ", ".join(map(str, sorted(versions)))
        yield f"The form was edited during the study. Ratings of versions {numbers} count together."


def pipeline_notice(study: Study) -> Iterator[str]:
    """Says how many items were added for the calibrated judge, and so are in no figure."""
    items = study.pipeline_items()
    if count := items.count():
        ratings = study.ratings.filter(slot__item__in=items, status=Rating.Status.COUNTED).count()
        yield (
            f"The report leaves out {plural(count, 'item')} added for the calibrated judge, with"
            f" {plural(ratings, 'rating')}, because people rate such items only when they are"
            " doubtful."
        )


def fitted_notice(study: Study) -> Iterator[str]:
    """Says which judges learned from the ratings that they are compared with, and how."""
    if names := [judge.name for judge in current_judges(study) if "fit" in judge.recipe]:
        yield (
            f"Venire fitted {and_list(names, SHOWN_JUDGES)} to this study's ratings. Each item was"
            " judged by a fit that saw no rating of it or of a related item."
        )


def sample_notice(items: pd.DataFrame) -> Iterator[str]:
    """Says how many items are in the random sample that people rate, if there is one."""
    if IN_SAMPLE in items:
        counts = items[IN_SAMPLE].value_counts()
        inside, outside = counts.get("true", 0), counts.get("false", 0)
        if inside and outside:
            yield f"People rate a random sample of {inside:,} of the {inside + outside:,} items."


def instructions_notice(study: Study, judged: Collection[str]) -> Iterator[str]:
    """Names the judges whose task differed from the annotators' by the study's instructions."""
    blind = [j.name for j in current_judges(study) if j.had_instructions is False]
    if names := [name for name in blind if name in judged]:
        yield (
            f"The annotators read the study's instructions, and {and_list(names, SHOWN_JUDGES)} did"
            " not. That alone can set a judge apart from them."
        )


def trial_notice(study: Study) -> Iterator[str]:
    """Names the judges that have only been tried, since their figures rest on a few items."""
    limited = current_judges(study).exclude(item_limit=0)
    runs = judge_progress(study, limited) if limited else []
    if names := [run.judge.name for run in runs if 0 < run.done < run.total]:
        has = "has" if len(names) == 1 else "have"
        yield (
            f"{and_list(names, SHOWN_JUDGES)} {has} only been tried on some of the items. Run a"
            " judge on all of them before you rely on its figures."
        )


def held_out_notice(held_out: pd.DataFrame, scored: pd.DataFrame) -> Iterator[str]:
    """Says which judgments are in no figure because the judge learned from their items."""
    sizes = held_out.groupby("judge", sort=False)["item"].nunique()
    if sizes.empty:
        return
    counts = [f"{plural(size, 'item')} for {judge}" for judge, size in sizes.items()]
    if len(counts) > SHOWN_JUDGES:
        counts = [f"up to {plural(sizes.max(), 'item')} for each of {len(sizes)} judges"]
    yield (
        "No judge is scored on its demonstrations, on the items that it was aligned on, or on"
        f" items related to those, which leaves out {and_list(counts)}."
    )
    if unscored := [str(judge) for judge in sizes.index.difference(scored["judge"].unique())]:
        yield (
            f"That leaves nothing to score {and_list(unscored)} on. Add items, or give the"
            " demonstrations another `seed` and judge again."
        )


def attrition_notice(study: Study, *, with_excluded: bool) -> Iterator[str]:
    """Says, for the methods paragraph, how many people came but are in no figure."""
    people = Annotator.objects.filter(pool__study=study)
    counts = {
        "screened out": people.filter(outcome=Annotator.Outcome.SCREENED_OUT).count(),
        "withdrew": study.pools.aggregate(count=Sum("withdrawn_count"))["count"],
        "excluded": 0 if with_excluded else people.exclude(excluded_at=None).count(),
    }
    if listed := ", ".join(f"{count:,} {what}" for what, count in counts.items() if count):
        yield f"Further annotators are in no figure: {listed}."


def exclusion_effect_notices(ratings: pd.DataFrame, scales: Mapping[str, Scale]) -> Iterator[str]:
    """Says how agreement changes if the excluded, whom `ratings` must hold, are counted too."""
    is_kept = ratings["status"] != Rating.Status.EXCLUDED.value
    if is_kept.all() or not is_kept.any():
        return
    for question, by_pools in agreement_changes(ratings, is_kept.to_numpy(), scales).items():
        changes = []
        for pools, figures in by_pools.items():
            both = list(map(_printed, figures))
            if both[0] != both[1]:
                name = "Krippendorff's α in" if len(pools) == 1 else "xRR of"
                changes.append(f"{name} {' and '.join(pools)} is {' and '.join(both)}")
        if len(changes) > SHOWN_CHANGES + 1:
            changes[SHOWN_CHANGES:] = [f"{len(changes) - SHOWN_CHANGES} more figures change"]
        if changes:
            yield f"Without and with the excluded, for {question}: {'; '.join(changes)}."


def _printed(figure: float) -> str:
    return f"{figure:z.2f}" if math.isfinite(figure) else "undefined"
