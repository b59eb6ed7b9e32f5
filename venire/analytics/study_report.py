"""The report of a stored study: the same tables and statistics as for a bare ratings file."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from django.db.models import TextField
from django.db.models.functions import Cast

from venire.analytics.notices import (
    attrition_notice,
    counting_notices,
    exclusion_effect_notices,
    fitted_notice,
    held_out_notice,
    instructions_notice,
    pipeline_notice,
    sample_notice,
    trial_notice,
)
from venire.analytics.report.build import Report, ReportInput, build_report, none_if_empty
from venire.analytics.scores import analysed_fields, scale_of, score_rows
from venire.analytics.tables.annotators import attribute_fields, rater_attributes
from venire.analytics.tables.base import Filters, where
from venire.analytics.tables.items import items_frame
from venire.analytics.tables.judgments import JudgmentsTable
from venire.analytics.tables.norms import NormsTable
from venire.analytics.tables.rating_arrays import RatingArrays, read_ratings
from venire.analytics.tables.reading import parse_json_column
from venire.annotation.images import stored_by_column
from venire.annotation.models import Rating, Study
from venire.judges.current import judge_costs
from venire.judges.ensembles import ensemble_judgments, ensemble_notices
from venire.problems import InputError
from venire.spec.text import translate
from venire.stats import DataError, Scale
from venire.tables.judgments import JUDGE_COLUMNS

MAX_SLICES_OFFERED = 30
RATING_COLUMNS = ["item", "rater", "pool", "question", "value", "simulated"]
JUDGMENT_COLUMNS = [
    *("item", "judge", "question", "value"),
    *("status", "simulated", "answer", "probabilities", "answer_ab", "answer_ba"),
]


def study_report(study: Study, **options: Any) -> Report:
    """Computes a study's report. The options are those of `report_input`."""
    inputs = report_input(study, **options)
    try:
        return build_report(inputs)
    except DataError as error:
        raise InputError(str(error)) from error


def report_input(
    study: Study,
    *,
    by: Sequence[str] = (),
    compare: Sequence[str] = (),
    resamples: int = 1000,
    seed: int = 0,
    epsilon: float = 0.1,
    bar: float | None = None,
    recall: float | None = None,
    judges: Sequence[str] = (),
    with_excluded: bool = False,
    stored: RatingArrays | None = None,
) -> ReportInput:
    """Reads the tables and notices of a study's report from the database.

    `judges` names the only stored judges to read, and may name earlier versions, such as `gpt@1`.
    `stored` holds the study's ratings of every status, if the caller has read them already.
    """
    fields = analysed_fields(study)
    # People rate only the doubtful ones of a pipeline's items, so the judges' answers on the rest
    # go too: a prediction-powered mean takes the rated items for a random sample of the judged.
    added = set(study.pipeline_items().values_list("name", flat=True))
    stored = stored or read_ratings(study)
    ratings, scales, counting, exclusion_effects = _pick_ratings(stored, added, with_excluded)
    norms = _without_items(NormsTable(study).frame(), added)
    stored_judgments = JudgmentsTable(study, Filters(judge=judges), with_relations=False)
    judged = _without_items(_with_ensembles(study, stored_judgments.scores()), added)
    checks = {check.item for check in study.spec.checks}
    unrated_checks = checks - set(ratings["item"][ratings["item"].isin(checks)])
    judgments = _without_items(score_rows(judged, fields), unrated_checks)
    is_held_out = pd.Series(False, judgments.index)
    for judge, names in stored_judgments.held_out.items():
        is_held_out |= (judgments["judge"] == judge) & judgments["item"].isin(names)
    held_out, judgments = judgments[is_held_out], where(judgments, ~is_held_out)
    items = _item_table(study)
    return ReportInput(
        title=study.title,
        ratings=ratings,
        judgments=none_if_empty(judgments[JUDGMENT_COLUMNS]),
        judges=none_if_empty(_judge_table(study, judgments)),
        norms=none_if_empty(norms),
        items=items,
        raters=rater_attributes(study),
        scales=scales,
        follow_ups=[name for name, field in fields.items() if field.conditions],
        question_texts=_question_texts(study),
        answer_labels={
            name: {o.value: translate(o.label, "en") for o in field.options if o.label}
            for name, field in fields.items()
        },
        pools=tuple(pool.name for pool in study.spec.pools),
        colours=study.pool_colours(),
        notices=(
            *counting,
            *pipeline_notice(study),
            *fitted_notice(study),
            *sample_notice(items),
            *instructions_notice(study, set(judgments["judge"].unique())),
            *trial_notice(study),
            *held_out_notice(held_out, judgments),
            *exclusion_effects,
            *ensemble_notices(study),
        ),
        attrition=tuple(attrition_notice(study, with_excluded=with_excluded)),
        image=lambda item: _item_image(study, item),
        by=tuple(by),
        compare=tuple(compare),
        resamples=resamples,
        seed=seed,
        epsilon=epsilon,
        bar=bar or study.spec.decisions.bar,
        recall=recall or study.spec.decisions.recall,
        flagged={n: f.flagged for n, f in fields.items() if f.flagged and scales[n].values},
    )


def _pick_ratings(
    stored: RatingArrays, left_out: set[str], with_excluded: bool
) -> tuple[pd.DataFrame, dict[str, Scale], list[str], list[str]]:
    """Returns the ratings to analyse, their scales, and notices on counting and on exclusions."""
    fields = analysed_fields(stored.study)
    rows = stored.frame([*RATING_COLUMNS, "status", "extra_for"], fields)
    has_status = rows["status"].isin([Rating.Status.COUNTED.value, Rating.Status.EXCLUDED.value])
    on_record = _without_items(where(rows, has_status & (rows["extra_for"] == "")), left_out)
    is_given = (on_record["status"] == Rating.Status.COUNTED.value) | with_excluded
    scores = score_rows(on_record, fields)
    scales = {name: scale_of(field, scores) for name, field in fields.items()}
    exclusion_effects = list(exclusion_effect_notices(scores, scales))
    given = where(on_record[RATING_COLUMNS], is_given).reset_index(drop=True)
    counting = list(counting_notices(stored, given, with_excluded=with_excluded))
    return score_rows(given, fields), scales, counting, exclusion_effects


def _without_items(table: pd.DataFrame, names: set[str]) -> pd.DataFrame:
    return where(table, ~table["item"].isin(names))


def _judge_table(study: Study, judgments: pd.DataFrame) -> pd.DataFrame:
    judges, costs = judgments[["judge", *JUDGE_COLUMNS]].drop_duplicates(), judge_costs(study)
    return judges.assign(cost=judges["judge"].map(costs)) if costs else judges


def _item_table(study: Study) -> pd.DataFrame:
    """Returns the items with one file name for each picture, so that shared ones are found."""
    table, first_names = items_frame(study), dict[str, str]()
    renamed: dict[str, dict[str, str]] = defaultdict(dict)
    with_images = study.items.exclude(images_json=[]).order_by("pk")
    for name, images, files in with_images.values_list("name", "images_json", "image_files"):
        for (column, image), file in zip(stored_by_column(images).items(), files, strict=False):
            if (first := first_names.setdefault(image.digest, file)) != file:
                renamed[column][name] = first
    return table.assign(
        **{c: table["item"].map(names).fillna(table[c]) for c, names in renamed.items() if names}
    )


def _question_texts(study: Study) -> dict[str, str]:
    """Returns the English text of each field, and of each question: a pairwise one has figures."""
    texts: dict[str, Mapping[str, str]] = {}
    for question in study.spec.questions:
        texts |= {question.name: question.text, **{f.name: f.text for f in question.fields}}
    return {name: translate(text, "en") for name, text in texts.items()}


def _with_ensembles(study: Study, stored: pd.DataFrame) -> pd.DataFrame:
    derived = ensemble_judgments(study)
    return stored if derived.empty else pd.concat([stored, derived], ignore_index=True)


def _item_image(study: Study, name: str) -> bytes | None:
    item = study.items.filter(name=name).first()
    return item.images_in("en")[0].read_display() if item and item.images else None


def slicing_columns(study: Study) -> list[str]:
    """Returns the item columns and annotator attributes that give a few slices."""
    texts = study.items.values_list(Cast("metadata", TextField()), flat=True).distinct()
    values = pd.DataFrame(parse_json_column(list(texts))).nunique()
    few = values.index[values.between(2, min(MAX_SLICES_OFFERED, study.item_count // 2))]
    return [*sorted(few), *(name for name, f in attribute_fields(study).items() if f.options)]
