"""Spending further ratings on the items that the pools seem to disagree about."""

import pandas as pd
from django.db.models import Count, F, Q

from venire.analytics.analysed import analysed_fields, scale_of, scores_in
from venire.analytics.tables import EXTRA, RatingsTable
from venire.annotation.models import Rating, Slot, Study
from venire.annotation.queueing import request_extra_ratings
from venire.spec.problems import InputError
from venire.stats.follow_up import GAP_COLUMNS, measure_gaps, widest_gaps


def order_extra_ratings(study: Study, *, question: str, items: int, ratings: int) -> list[str]:
    """Tops up to `items` contested items for the question, and returns those that are new."""
    fields = analysed_fields(study)
    if question not in fields:
        raise InputError(f"There is no question {question!r}. Choose from: {', '.join(fields)}.")
    counted = scores_in(RatingsTable(study).frame(), [question])
    gaps = widest_gaps(counted, scale_of(fields[question], counted))
    picked = _picked(study)
    gaps = gaps[~gaps["item"].isin([*_unfinished(study), *picked]) & (gaps["selected_gap"] != 0)]
    wanted = max(0, items - list(picked.values()).count(question))
    if wanted and gaps.empty:
        raise InputError("No further item is finished in every pool and has a gap between them.")
    chosen = gaps["item"].head(wanted).tolist()
    request_extra_ratings(study, chosen, question, ratings)
    return chosen


def gaps_table(study: Study) -> pd.DataFrame:
    """For each picked item, the gap that picked it beside the gap in the extra ratings."""
    picked, tables = _picked(study), []
    if not picked:
        return pd.DataFrame(columns=["question", *GAP_COLUMNS, "simulated"])
    everything = RatingsTable(study, everything=True).frame()
    for question, field in analysed_fields(study).items():
        ratings = scores_in(everything, [question])
        ratings = ratings[ratings["item"].map(picked) == question]
        first, fresh = (ratings[ratings["status"] == s] for s in (Rating.Status.COUNTED, EXTRA))
        scale = scale_of(field, ratings)
        gaps = measure_gaps(widest_gaps(first, scale), fresh, scale)
        simulated = gaps["item"].isin(ratings["item"][ratings["simulated"]])
        tables.append(gaps.assign(question=question, simulated=simulated))
    return pd.concat(tables)[["question", *GAP_COLUMNS, "simulated"]]


def _picked(study: Study) -> dict[str, str]:
    extra = Slot.objects.filter(pool__study=study).exclude(extra_for="")
    return dict(extra.values_list("item__name", "extra_for"))


def _unfinished(study: Study) -> list[str]:
    counted = Count("ratings", filter=Q(ratings__status=Rating.Status.COUNTED))
    slots = Slot.objects.filter(pool__study=study).annotate(counted=counted)
    return list(
        slots.filter(Q(counted__lt=F("quota")) | Q(quota=0)).values_list("item__name", flat=True)
    )
