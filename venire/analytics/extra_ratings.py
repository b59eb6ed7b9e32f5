"""Spending further ratings on the items that the pools seem to disagree about."""

from typing import Any

import pandas as pd
from django.db.models import Count, F, Q

from venire.analytics.analysed import analysed_fields, scale_of, scores_in
from venire.analytics.tables import EXTRA, Filters, RatingsTable
from venire.annotation.locks import holding
from venire.annotation.models import Rating, Slot, Study
from venire.annotation.queueing import request_extra_ratings
from venire.spec.problems import InputError
from venire.stats.follow_up import GAP_COLUMNS, measure_gaps, widest_gaps


def check_question(study: Study, question: str) -> None:
    if question not in (fields := analysed_fields(study)):
        raise InputError(f"There is no question {question!r}. Choose from: {', '.join(fields)}.")


def order_extra_ratings(study: Study, *, question: str, items: int, ratings: int) -> list[str]:
    """Tops up to `items` contested items for the question, and returns those that are new."""
    check_question(study, question)
    fields = analysed_fields(study)
    counted = scores_in(
        RatingsTable(study, Filters(status=[Rating.Status.COUNTED])).frame(), [question]
    )
    gaps = widest_gaps(counted, scale_of(fields[question], counted))
    picked = _picked(study)
    gaps = gaps[~gaps["item"].isin([*_unfinished(study), *picked["item"]])]
    gaps = gaps[gaps["selected_gap"] != 0]
    wanted = max(0, items - int((picked["question"] == question).sum()))
    if wanted and gaps.empty:
        raise InputError("No further item is finished in every pool and has a gap between them.")
    chosen = {item: gap for item, *gap in gaps.head(wanted).to_numpy().tolist()}
    if chosen:
        with holding(study.pk):
            request_extra_ratings(study, chosen, question, ratings)
            study.save(update_fields=["revised_at"])  # the stored gaps lack these items
    return list(chosen)


def gaps_table(study: Study) -> pd.DataFrame:
    """For each picked item, the gap that picked it beside the gap in the extra ratings."""
    columns, fields, picked = (
        ["question", *GAP_COLUMNS, "simulated"],
        analysed_fields(study),
        _picked(study),
    )
    if picked.empty:
        return pd.DataFrame(columns=columns)
    everything, tables = RatingsTable(study, everything=True).frame(), []
    for question, selected in picked.groupby("question", sort=False):
        ratings = scores_in(everything, [str(question)])
        fresh, scale = ratings[ratings["status"] == EXTRA], scale_of(fields[str(question)], ratings)
        gaps = measure_gaps(selected.drop(columns="question"), fresh, scale)
        simulated = gaps["item"].isin(ratings["item"][ratings["simulated"]])
        tables.append(gaps.assign(question=question, simulated=simulated))
    return pd.concat(tables)[columns]


def _picked(study: Study) -> pd.DataFrame:
    extra = Slot.objects.filter(pool__study=study).exclude(extra_for="")
    by_item: dict[str, tuple[Any, ...]] = {
        item: (question, item, *(gap or ()))
        for item, question, gap in extra.values_list("item__name", "extra_for", "picked_by")
    }
    widest_first = sorted(by_item.values(), key=lambda row: (-abs(row[-1]), row[1]))
    return pd.DataFrame(widest_first, columns=["question", *GAP_COLUMNS[:5]])


def _unfinished(study: Study) -> list[str]:
    counted = Count("ratings", filter=Q(ratings__status=Rating.Status.COUNTED))
    slots = Slot.objects.filter(pool__study=study).annotate(counted=counted)
    return list(
        slots.filter(Q(counted__lt=F("quota")) | Q(quota=0)).values_list("item__name", flat=True)
    )
