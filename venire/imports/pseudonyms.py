"""Gives imported annotators pseudonyms. A file's own names are often a crowd's worker ids."""

import re
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from venire.annotation.bulk import Rows
from venire.annotation.models import Annotator, PanelIdentity, Pool, Study
from venire.annotation.people.erasure import erased_among
from venire.annotation.people.masking import SHORTEST_OWN_ID, study_secrets
from venire.annotation.people.redaction import REMOVED, Redactor
from venire.annotation.staging import Staging
from venire.problems import InputError, Problem
from venire.tables.messages import ProblemLog, plural

# The names that Venire's exports and releases give. They say nothing, so they are kept.
PSEUDONYM = re.compile(r"r(\d{1,4}|[a-hjkmnp-z2-9]{11})")


def erased_rows(pool: Pool, ratings: pd.DataFrame, log: ProblemLog) -> np.ndarray:
    """Marks the rows of the pool's erased people, so that an old file cannot bring them back."""
    is_own = ratings["pool"] == pool.name
    erased = erased_among(pool, pool.import_panel, ratings["rater"][is_own].unique())
    is_erased = is_own & ratings["rater"].isin(erased)
    if len(rows := ratings[is_erased]):
        log.notice(f"{plural(rows, 'row')} left out for annotators who were erased.", rows.index)
    return is_erased.to_numpy()


def find_annotators(pool: Pool, ratings: pd.DataFrame, file: str) -> dict[str, Annotator]:
    """Returns the annotator for each of the file's names. Those who are new are not saved."""
    known = {annotator.pseudonym: annotator for annotator in pool.annotators.all()}
    panel = pool.import_panel
    identities = PanelIdentity.objects.filter(study=pool.study_id, panel=panel)
    known |= {each.panel_id: each.annotator for each in identities.select_related("annotator")}
    new = {}
    for rater, simulated in ratings.groupby("rater", sort=False)["simulated"].any().items():
        name = str(rater)
        source = Annotator.Source.SIMULATED if simulated else Annotator.Source.IMPORTED
        if name not in known:
            new[name] = Annotator(pool=pool, source=source)
            if simulated or PSEUDONYM.fullmatch(name):
                new[name].pseudonym = name
        elif simulated and known[name].source != source:
            message = f"annotator {name!r} is simulated here, but is a real person in the study"
            raise InputError(Problem(message, file, first_row(ratings, name)))
    return known | new


def stage_annotators(pool: Pool, annotators: Mapping[str, Annotator], staging: Staging) -> None:
    """Stages those of a pool's annotators who are not saved yet, and gives them their ids."""
    new = {name: each for name, each in annotators.items() if each.pk is None}
    ids = staging.insert(Rows.of(Annotator, list(new.values())))
    for annotator, pk in zip(new.values(), ids, strict=True):
        annotator.pk = pk
    identities = [
        PanelIdentity(study=pool.study, panel=pool.import_panel, panel_id=name, annotator=each)
        for name, each in new.items()
        if name != each.pseudonym
    ]
    staging.insert(Rows.of(PanelIdentity, identities))


def mask_ids(study: Study, ratings: pd.DataFrame, more_ids: Iterable[str]) -> pd.DataFrame:
    """Returns the table without anyone's id in its free text. `more_ids` are not in the study."""
    typed = [name for name, asked in study.spec.form.fields.items() if not asked.options]
    if not (is_typed := ratings["question"].isin(typed).to_numpy()).any():
        return ratings
    mask = Redactor([*study_secrets(study.pk), *more_ids]).text
    values = ratings["value"].to_numpy(object, copy=True)
    values[is_typed] = [mask(v) if isinstance(v, str) else v for v in values[is_typed]]
    return ratings.assign(value=values)


def first_row(ratings: pd.DataFrame, rater: str) -> str:
    return f"row {ratings.index[ratings['rater'] == rater][0]}"


def masked_file_name(study: Study, name: str, raters: Collection[str]) -> str:
    """Returns a file's name with a pseudonym for the id of any of its own annotators."""
    ids = [each for each in raters if len(each) >= SHORTEST_OWN_ID and each.lower() in name.lower()]
    identities = PanelIdentity._base_manager.filter(study=study).order_by("pk")  # staged ones too
    for rater in sorted(ids, key=len, reverse=True):
        known = identities.filter(panel_id=rater).values_list("annotator__pseudonym", flat=True)
        name = Redactor([rater], [rater]).prose(name).replace(REMOVED, known.first() or REMOVED)
    return name
