"""The steps between the entry link and the first item."""

from enum import StrEnum

from django.utils import timezone

from venire.annotation import statements
from venire.annotation.locks import lock_study_shared
from venire.annotation.models import Annotator, Pool
from venire.annotation.people.masking import masked_answers
from venire.annotation.people.outcomes import finish
from venire.annotation.sql import run_combined
from venire.spec.questions import Answers, Form
from venire.spec.study.crowd import answers_match


class Step(StrEnum):
    CONSENT = "consent"
    SCREENING = "screening"
    QUESTIONNAIRE = "questionnaire"
    INSTRUCTIONS = "instructions"


def next_step(annotator: Annotator) -> Step | None:
    spec = annotator.pool.study.spec
    if spec.consent and annotator.consent_version != spec.consent.version:
        return Step.CONSENT
    return step_after_consent(annotator)


def step_after_consent(annotator: Annotator) -> Step | None:
    spec = annotator.pool.study.spec
    # Rules that are added later do not turn out someone who is already at work.
    if annotator.pool.spec.requires and annotator.screening is None and not annotator.items_given:
        return Step.SCREENING
    if spec.questionnaire and annotator.questionnaire is None:
        return Step.QUESTIONNAIRE
    return None if annotator.has_read_instructions else Step.INSTRUCTIONS


def opens_with_instructions(pool: Pool) -> bool:
    """Whether the entry page is the instructions, because there is nothing to ask first."""
    return not (pool.study.spec.consent or pool.spec.requires or pool.study.spec.questionnaire)


def form_for_step(step: Step, pool: Pool) -> Form:
    spec = pool.study.spec
    if step == Step.SCREENING:
        return Form([q for q in spec.screening if q.name in pool.spec.screening_questions])
    return Form(spec.questionnaire)


def give_consent(annotator: Annotator, version: str) -> None:
    """Records consent to the version that was on the page, which may no longer be current."""
    pool = annotator.pool
    with lock_study_shared(pool.study_id):
        for (text,) in statements.CONSENT_TEXT.rows(study=pool.study_id, version=version):
            annotator.consent_version = version
            mark = statements.MARK_CONSENT_GIVEN, {"annotator": annotator.pk, "version": version}
            given = {"text": text, "language": pool.spec.language, "now": timezone.now()}
            run_combined(mark, (statements.STORE_CONSENT, given | {"annotator": annotator.pk}))


def decline_consent(annotator: Annotator) -> None:
    """Ends the annotator's part. Ratings given under an earlier version stay."""
    outcomes = Annotator.Outcome
    finish(annotator, outcomes.STOPPED if annotator.rated_count else outcomes.NO_CONSENT)


def record_answers(annotator: Annotator, step: Step, answers: Answers) -> None:
    """Stores the first answers to a step. Those of someone who is screened out are not kept."""
    is_out = step == Step.SCREENING and not answers_match(answers, annotator.pool.spec.requires)
    answers = masked_answers(answers, form_for_step(step, annotator.pool), annotator)
    with lock_study_shared(annotator.pool.study_id):
        unanswered = Annotator.objects.filter(pk=annotator.pk, **{f"{step}__isnull": True})
        if unanswered.update(**{str(step): {} if is_out else answers}) and is_out:
            finish(annotator, Annotator.Outcome.SCREENED_OUT)


def mark_instructions_read(annotator: Annotator) -> None:
    annotator.has_read_instructions = True
    statements.MARK_INSTRUCTIONS_READ.execute(annotator=annotator.pk)
