"""Scores the systems under test from the same input as the report's. It needs no database."""

import pandas as pd

from venire.analytics.report.build import ReportInput
from venire.analytics.report.terminal import table_lines, wrapped
from venire.analytics.report.text import printable
from venire.problems import InputError
from venire.stats import DataError, score_systems
from venire.stats.benchmark.scores import BREAKDOWNS
from venire.stats.benchmark.tokens import CHARACTERS, MECAB
from venire.systems.benchmark_sections import DIFFERENCES, benchmark_sections, signatures

VIEWS = {"-".join(by) or "system": by for by in BREAKDOWNS}


def benchmark_results(inputs: ReportInput, like: pd.DataFrame | None = None) -> pd.DataFrame:
    """Returns the table of figures, which is empty unless items name a `system`.

    `like` holds earlier results that these are to repeat. Korean is then tokenised as it was for
    those, whatever is installed here.
    """
    korean = None
    if like is not None:
        korean = MECAB if any(MECAB in str(each) for each in like["signature"]) else CHARACTERS
    try:
        return score_systems(
            inputs.items,
            inputs.ratings,
            inputs.judgments,
            scales=inputs.scales,
            level=inputs.level,
            resamples=inputs.resamples,
            seed=inputs.seed,
            korean=korean,
        )
    except DataError as error:
        raise InputError(str(error)) from error


def benchmark_text(inputs: ReportInput, results: pd.DataFrame, view: str) -> str:
    """Returns the figures of one view as plain text."""
    lines, sections = [inputs.title], benchmark_sections(inputs, results, VIEWS[view])
    lines += inputs.notices
    if not sections:
        lines += ["", f"There are no figures by {view}: that takes references or ratings."]
    for section in sections:
        lines += [line for table in section.tables for line in table_lines(table)]
    if signed := signatures(results, VIEWS[view]):
        lines += ["", "Signatures", *(f"  {name}: {signature}" for name, signature in signed)]
    if (results["versus"] != "").any():
        lines += ["", *wrapped(DIFFERENCES)]
    others = ", ".join(name for name in VIEWS if name != view)
    lines += ["", f"Brackets hold 95% intervals. --by also takes {others}."]
    return "".join(f"{printable(line)}\n" for line in lines).replace("\u00a0", " ")
