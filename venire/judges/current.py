"""The judges and judgments that tables and reports hold."""

from fnmatch import fnmatchcase

from django.db.models import Count, Q, QuerySet, Sum

from venire.annotation.models import Item, Rating, Study
from venire.judges.models import Judge, Judgment
from venire.problems import InputError


def current_judges(study: Study) -> QuerySet[Judge]:
    return study.judges.filter(is_current=True).defer("notes", "examples").order_by("pk")


def current_judgments(study: Study) -> QuerySet[Judgment]:
    """Returns the judgments of current versions, on the questions that the study asks today."""
    return Judgment.objects.filter(
        judge__study=study,
        judge__is_current=True,
        is_current=True,
        question__in=list(study.spec.form.judged_fields),
    )


def judge_costs(study: Study) -> dict[str, float]:
    """Returns what a thousand items cost in US dollars, for each judge and ensemble where known."""
    asked = current_judgments(study).filter(judge__source=Judge.Source.MODEL)
    by_id = costs_by_version(asked)
    costs = {judge.name: by_id[judge.pk] for judge in current_judges(study) if judge.pk in by_id}
    costs |= study.spec.decisions.costs
    ensembles = [each for each in study.spec.ensembles if set(each.members) <= costs.keys()]
    return {each.name: sum(costs[member] for member in each.members) for each in ensembles} | costs


def costs_by_version(judgments: QuerySet[Judgment]) -> dict[int, float]:
    """Returns what a thousand items cost by the id of each judge's version, where that is known."""
    totals = judgments.values_list("judge").annotate(
        total=Sum("cost"),
        items=Count("item", distinct=True),
        unknown=Count("pk", filter=Q(cost=None)),
    )
    return {judge: 1000 * total / items for judge, total, items, unknown in totals if not unknown}


def unreported_items(study: Study) -> QuerySet[Item]:
    """Returns the items whose judgments are in no figure: unrated checks, and a pipeline's."""
    checks = study.items.filter(name__in=[check.item for check in study.spec.checks])
    rated = Rating.objects.filter(slot__item__in=checks, status=Rating.Status.COUNTED)
    return checks.exclude(pk__in=rated.values("slot__item")) | study.pipeline_items()


def runnable_judges(study: Study, name: str | None = None) -> list[Judge]:
    """Returns the model judges that match `name`, such as `gpt*` for a judge and its grid."""
    judges = list(current_judges(study).filter(source=Judge.Source.MODEL))
    if not judges:
        raise InputError(f"Study {study.name!r} has no model to run. Add a judge to it.")
    chosen = [judge for judge in judges if fnmatchcase(judge.name, name or "*")]
    if not chosen:
        names = ", ".join(judge.name for judge in judges)
        raise InputError(f"Study {study.name!r} has no judge {name!r} to run. It has: {names}.")
    return chosen
