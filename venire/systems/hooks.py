from collections.abc import Iterator
from typing import Any

from django.template.loader import render_to_string

from venire.analytics.report.build import Report
from venire.annotation.models import Study
from venire.problems import InputError, Problem
from venire.systems.benchmark import VIEWS, benchmark_results
from venire.systems.benchmark_sections import benchmark_sections, rows_by, signatures
from venire.systems.sample import items_outside_sample, review_sample
from venire.systems.services import CONTENTS, RESULTS, view_part

FEW_ITEMS = 20

items_not_to_rate = items_outside_sample


def review_edit(edit: Any) -> Iterator[Problem | str]:
    return review_sample(edit.study, edit.before, edit.spec)


def after_load(loaded: Any) -> None:
    if (study := loaded.study).spec.sample_share < 1:
        listed = study.items.filter(in_study_file=True).count()
        drawn = listed - len(loaded.edit.left_out)
        advice = " That is too few for averages, so raise `sample_share`." * (drawn < FEW_ITEMS)
        if listed:
            loaded.notices.append(f"The sample has {drawn:,} of the {listed:,} items.{advice}")


def snapshot_parts(study: Study, report: Report, columns: list[str]) -> dict[str, Any]:
    """Returns the benchmark's figures and pages, so that showing one computes nothing.

    The contents name the views that have figures, or say why there are none.
    """
    inputs = report.inputs
    try:
        results = benchmark_results(inputs)
    except InputError as error:
        return {CONTENTS: {"views": [], "error": str(error)}}
    views = {name: by for name, by in VIEWS.items() if len(rows_by(results, by))}
    parts = {RESULTS: results, CONTENTS: {"views": list(views), "error": ""}}
    for name, by in views.items():
        sections = benchmark_sections(inputs, results, by)
        context = {"sections": sections, "signatures": signatures(results, by), "inputs": inputs}
        parts[view_part(name)] = render_to_string("systems/benchmark_body.html", context).encode()
    return parts
