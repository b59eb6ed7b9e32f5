"""The study file and its item table."""

from venire.spec.study.items import ImageSource, ItemSpec
from venire.spec.study.judges import JudgeSpec
from venire.spec.study.reading import StudyFile, read_study_file
from venire.spec.study.schema import PoolSpec, StudySpec

__all__ = [
    "ImageSource",
    "ItemSpec",
    "JudgeSpec",
    "PoolSpec",
    "StudyFile",
    "StudySpec",
    "read_study_file",
]
