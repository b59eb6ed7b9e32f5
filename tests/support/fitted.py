"""Studies with enough simulated answers to fit, and the stored file of a fitted judge."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from venire.fitting.storing import read_basis
from venire.imports.judgments import import_judgments
from venire.imports.ratings import import_ratings

FORMAT_1 = Path(__file__).parents[1] / "fitting" / "format-1.venire"


def rate_items(study, pool, answers, question="appeal", raters=1, **columns):
    """Imports an answer for each of `i0`, `i1` and so on, or a row of them from several raters."""
    answers = np.array(answers, object).reshape(len(answers), -1).repeat(raters, axis=1)
    rows = [(f"i{n}", f"{pool}-{r}", each) for (n, r), each in np.ndenumerate(answers)]
    table = pd.DataFrame(rows, columns=["item", "rater", "value"])
    import_ratings(study, table.assign(pool=pool, question=question, **columns), "ratings.csv")


def judge_items(study, judge, values, question="appeal", **columns):
    """Imports a judgment for each of `i0`, `i1` and so on, and returns the table."""
    table = pd.DataFrame({"item": [f"i{n}" for n in range(len(values))], "value": values})
    table = table.assign(judge=judge, question=question, **columns)
    import_judgments(study, table, "judgments.csv")
    return table


def add_stored_fit(study, text):
    """Gives a study that is too small to fit the stored file's judge, with `text` on its card."""
    card = json.loads(file := FORMAT_1.read_text(encoding="utf-8"))["card"]
    card["rows"][0] |= {"question": text, "summary": text, "learned_from": [text]}
    card |= {"needs": [text], "limits": [text]}
    study.fits.create(name="fitted", file=file, card=card, basis=read_basis(study) | {"judges": {}})
