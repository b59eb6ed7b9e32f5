"""Everything that a release needs from the database, as it stood at one moment."""

import pandas as pd

from venire.analytics.gaps import gaps_table
from venire.analytics.study_report import report_input
from venire.analytics.tables.judgments import JudgmentsTable
from venire.analytics.tables.ratings import RatingsTable
from venire.annotation.locks import consistent_read
from venire.annotation.models import Annotator, Rating, Study
from venire.annotation.people.masking import study_secrets
from venire.releases.demographics import Person


class FrozenStudy:
    def __init__(self, study_id: int) -> None:
        with consistent_read():
            self.study = study = Study.objects.get(pk=study_id)
            self.inputs = report_input(study)
            self.ratings = _ratings(study)
            #: As stored, with prompts and replies.
            self.judgments = JudgmentsTable(study, with_relations=False).frame()
            self.gaps = gaps_table(study)
            items = study.items.only("name", "images_json", "study")
            self.images = {item.name: item.images_by_column for item in items}
            annotators = Annotator.objects.filter(pool__study=study).order_by("pk")
            rows = annotators.values_list(
                "pk", "pool__name", "pseudonym", "screening", "questionnaire"
            )
            self.people = {
                (pool, pseudonym): Person(pk, pool, (screening or {}) | (about or {}))
                for pk, pool, pseudonym, screening, about in rows
            }
            pseudonyms = (pseudonym for _, pseudonym in self.people)
            self.secrets = {*study_secrets(study.pk, shortest_parameter=0), *pseudonyms}


def _ratings(study: Study) -> pd.DataFrame:
    """Reads the ratings of every status, but for the excluded ones of a pipeline's items.

    A bundle has figures with the excluded too, and cannot tell which of those are doubtful.
    """
    ratings = RatingsTable(study, everything=True).frame()
    is_added = ratings["item"].isin(set(study.pipeline_items().values_list("name", flat=True)))
    return ratings[~(is_added & (ratings["status"] == Rating.Status.EXCLUDED))]
