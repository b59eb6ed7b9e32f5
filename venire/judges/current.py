"""The judges and judgments that tables and reports hold."""

from django.db.models import QuerySet

from venire.annotation.models import Study
from venire.judges.models import Judge, Judgment


def current_judges(study: Study) -> QuerySet[Judge]:
    return study.judges.filter(is_current=True).defer("notes", "examples").order_by("pk")


def current_judgments(study: Study) -> QuerySet[Judgment]:
    """Those of each judge's current version, on the questions that the study asks today."""
    return Judgment.objects.filter(
        judge__study=study,
        judge__is_current=True,
        is_current=True,
        question__in=list(study.spec.form.judged_fields),
    )
