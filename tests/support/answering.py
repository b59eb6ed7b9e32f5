"""A small study whose every figure can be worked out by hand."""

from tests.support.rating import join, submit
from venire.annotation.assignment import NoItem, next_assignment


def answer(study, pool, **by_question):
    """One more annotator rates everything. Each list holds the answers to i0, i1 and so on."""
    annotator = join(study, pool)
    while not isinstance(given := next_assignment(annotator), NoItem):
        index = int(given.item.name[1:])
        answers = {name: values[index] for name, values in by_question.items()}
        submit(annotator, given, **{name: value for name, value in answers.items() if value})
    return annotator


def logged(study):
    """The activity log without the loading of the study, oldest first."""
    entries = study.activity.exclude(action__startswith="loaded").order_by("pk")
    return list(entries.values_list("action", "detail"))
