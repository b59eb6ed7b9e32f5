from venire.alignment.privacy import forget_reflections
from venire.alignment.storing import review_guidance, with_aligned_judges
from venire.annotation.models import Annotator
from venire.spec.study.reading import StudyFile
from venire.spec.study.schema import StudySpec

review_edit = review_guidance


def amend_spec(stored: StudySpec, spec: StudySpec, file: StudyFile) -> StudySpec:
    """Keeps the aligned judges, unless this is an edit of the stored file, which named them."""
    return spec if file.keeps_items else with_aligned_judges(stored, spec)


def before_erasure(annotator: Annotator) -> None:
    given = annotator.ratings.values_list("answers", flat=True)
    if any(name.endswith(".rationale") for answers in given for name in answers):
        forget_reflections(annotator.pool.study_id)
