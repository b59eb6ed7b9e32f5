"""Setting a study up without a terminal."""

from venire.annotation.loading.stored import study_document
from venire.platform.setup.editing import revise_study

__all__ = ["revise_study", "study_document"]
