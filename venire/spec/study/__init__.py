"""The study file and its item table."""

from venire.spec.study.crowd import CheckSpec, Outcome, PanelSpec, meets
from venire.spec.study.items import ImageSource, ItemSpec
from venire.spec.study.judges import JudgeSpec
from venire.spec.study.reading import StudyFile, read_study_file
from venire.spec.study.schema import PoolSpec, StudySpec

__all__ = [
    "CheckSpec",
    "ImageSource",
    "ItemSpec",
    "JudgeSpec",
    "Outcome",
    "PanelSpec",
    "PoolSpec",
    "StudyFile",
    "StudySpec",
    "meets",
    "read_study_file",
]
