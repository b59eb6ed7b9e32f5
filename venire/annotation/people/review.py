"""The problems that annotators have reported, for the researcher to review."""

from django.db.models import QuerySet

from venire.annotation.models import Assignment, Pool


def reported_problems(pool: Pool) -> QuerySet[Assignment]:
    reported = Assignment.objects.filter(annotator__pool=pool).exclude(problem="")
    return reported.select_related("item", "annotator").order_by("item__name", "pk")
