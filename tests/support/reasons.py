"""A study whose annotators have given reasons in their own words."""

from tests.support.rating import join, submit
from tests.support.studies import APPEAL, KIND
from venire.annotation.assignment import next_assignment

WHY = {"name": "why", "type": "text", "text": "Why?", "show_if": {"kind": "other"}}
QUESTIONS = [KIND | {"options": ["food", "other"]}, WHY, APPEAL | {"optional": True}]
REASONS = {
    "us": ["too spicy", "much too spicy", "spicy", "expensive", "very expensive", "blurry"],
    "cn": ["太辣了", "有点太辣", "价格贵", "价格很贵"],
}


def give_reasons(study, pool, reasons):
    """One new annotator gives them, an item each."""
    annotator = join(study, pool)
    for reason in reasons:
        submit(annotator, next_assignment(annotator), kind="other", why=reason)
    return annotator


def study_with_reasons(load):
    study = load(items=8, questions=QUESTIONS)
    for pool, reasons in REASONS.items():
        give_reasons(study, pool, reasons)
    return study
