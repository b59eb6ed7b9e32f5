"""Everything that a release needs from the database, as it stood at one moment."""

import pandas as pd

from venire.analytics.gaps import gaps_table
from venire.analytics.study_report import report_input
from venire.analytics.tables.base import where
from venire.analytics.tables.judgments import JudgmentsTable
from venire.analytics.tables.rating_arrays import RatingArrays, read_ratings, with_plain_names
from venire.analytics.tables.ratings import FRAME_COLUMNS
from venire.annotation.models import Annotator, Rating, Study
from venire.annotation.people.masking import study_secrets
from venire.annotation.people.withdrawal import erased_count, waiting_withdrawals
from venire.annotation.transactions import consistent_read
from venire.problems import InputError
from venire.releases.demographics import Person


class FrozenStudy:
    def __init__(self, study_id: int) -> None:
        with consistent_read():
            self.study = study = Study.objects.get(pk=study_id)
            self._erased = erased_count(study)
            stored = read_ratings(study, list(study.spec.form.fields))
            self.inputs = report_input(study, stored=stored)
            self.ratings = _ratings(stored)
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

    def refuse_if_withdrawn(self) -> None:
        """Raises InputError if this may hold someone who has withdrawn by now."""
        # In this order, so that someone who is erased between the two queries is not missed.
        if waiting_withdrawals(self.study).exists() or erased_count(self.study) != self._erased:
            raise InputError(
                "Someone has just withdrawn, and the release may have held their answers, so it"
                " was not kept. Make it again."
            )


def _ratings(stored: RatingArrays) -> pd.DataFrame:
    """Returns the ratings of every status, but for the excluded ones of a pipeline's items.

    A bundle has figures with the excluded too, and cannot tell which of those are doubtful.
    """
    study, ratings = stored.study, with_plain_names(stored.frame(FRAME_COLUMNS))
    is_added = ratings["item"].isin(set(study.pipeline_items().values_list("name", flat=True)))
    return where(ratings, ~(is_added & (ratings["status"] == Rating.Status.EXCLUDED)))
