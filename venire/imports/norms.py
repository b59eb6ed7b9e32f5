"""Imports published means, which take no place in the quota and replace earlier figures."""

from collections.abc import Collection
from functools import partial

import pandas as pd

from venire.annotation.bulk import Rows
from venire.annotation.models import Norm, Study
from venire.annotation.staging import Staging
from venire.imports.extra_columns import read_details
from venire.imports.rows import (
    Figures,
    ImportResult,
    derived_columns,
    unknown_names,
    without_checks,
)
from venire.problems import InputError, Problem
from venire.tables.messages import ProblemLog

FIGURES = ("mean", "sd", "n")
NORM_COLUMNS = ["item", "pool", "question", *FIGURES]


def stage_norms(study: Study, norms: pd.DataFrame, file: str) -> ImportResult:
    """Compares a table with the study, and stages what is new. Call it inside `lock_changes`."""
    if "simulated" in norms and norms["simulated"].any():
        message = "is simulated, but a study shows norms as published. Use `venire analyze`."
        raise InputError(Problem(message, file, f"row {norms['simulated'].idxmax()}"))
    log = ProblemLog(file)
    imported = ImportResult(Staging(study.pk), notices=log.notices)
    if problems := list(unknown_names(study, norms, file)):
        raise InputError(problems)
    norms = without_checks(study, norms, log)
    read_details(norms, {}, [*NORM_COLUMNS, *derived_columns(norms)], log)
    new: dict[tuple[int, str], Figures] = {}
    revised: dict[int, Figures] = {}
    for pool in study.pools.all():
        slots = dict(pool.slots.filter(extra_for="").values_list("item__name", "pk"))
        own = Norm.objects.filter(slot__pool=pool).values_list("slot", "question", "pk", *FIGURES)
        stored = {row[:2]: (row[2], row[3:]) for row in own}
        rows = norms.loc[norms["pool"] == pool.name, ["item", "question", *FIGURES]]
        for item, question, mean, sd, n in rows.to_numpy():
            given = float(mean), None if pd.isna(sd) else float(sd), None if pd.isna(n) else int(n)
            pk, earlier = stored.get((slots[item], question), (None, None))
            if pk is None:
                new[slots[item], question] = given
                continue
            imported.figures[pk] = given
            if earlier == given:
                imported.found.append(pk)
            else:
                revised[pk] = given
    keys: dict[str, list] = {"slot_id": [s for s, _ in new], "question": [q for _, q in new]}
    ids = imported.staging.insert(Rows(Norm, keys | figure_columns(new.values())))
    imported.figures.update(zip(ids, new.values(), strict=True))
    imported.updates.append(
        partial(Rows(Norm, figure_columns(revised.values())).update, [*revised])
    )
    imported.added, imported.revised = len(new), len(revised)
    imported.written = [(pk, None) for pk in (*ids, *revised)]
    return imported


def figure_columns(norms: Collection[Figures]) -> dict[str, list[object]]:
    return {name: [figures[at] for figures in norms] for at, name in enumerate(FIGURES)}
