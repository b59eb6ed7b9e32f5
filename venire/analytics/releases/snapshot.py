"""Everything that a release needs from the database, as it stood at one moment."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pandas as pd
from django.db import connection, transaction

from venire.analytics.extra_ratings import gaps_table
from venire.analytics.releases.demographics import Person
from venire.analytics.report import ReportInput
from venire.analytics.study_report import report_input
from venire.analytics.tables import JudgmentsTable, RatingsTable
from venire.annotation.images import StoredImage
from venire.annotation.models import Annotator, PanelIdentity, Study


@dataclass(frozen=True)
class Snapshot:
    study: Study
    source: ReportInput
    ratings: pd.DataFrame
    """Of every status."""
    judgments: pd.DataFrame
    """As stored, with prompts and replies."""
    gaps: pd.DataFrame
    images: dict[str, list[StoredImage]]
    people: dict[tuple[str, str], Person]
    """By pool and pseudonym."""
    secrets: set[str]


def take_snapshot(study_id: int) -> Snapshot:
    with one_moment():
        study = Study.objects.get(pk=study_id)
        annotators = Annotator.objects.filter(pool__study=study).order_by("pk")
        people = annotators.values_list(
            "pk", "pool__name", "pseudonym", "screening", "questionnaire"
        )
        return Snapshot(
            study=study,
            source=report_input(study),
            ratings=RatingsTable(study, everything=True).frame(),
            judgments=JudgmentsTable(study).frame(),
            gaps=gaps_table(study),
            images={
                item.name: item.images for item in study.items.only("name", "images_json", "study")
            },
            people={
                (pool, pseudonym): Person(pk, pool, (screening or {}) | (about or {}))
                for pk, pool, pseudonym, screening, about in people
            },
            secrets=set(_secrets(study)),
        )


def _secrets(study: Study) -> Iterator[str]:
    yield from study.pools.values_list("entry_key", flat=True)
    for names in Annotator.objects.filter(pool__study=study).values_list("secret", "pseudonym"):
        yield from names
    identities = PanelIdentity.objects.filter(study=study)
    for panel_id, parameters in identities.values_list("panel_id", "parameters"):
        yield from (panel_id, *map(str, parameters.values()))


@contextmanager
def one_moment() -> Iterator[None]:
    """Every query inside sees the database as the first one did, and no writer waits for it."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    else:
        # Django's own transactions are immediate here, and would lock the annotators out.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
