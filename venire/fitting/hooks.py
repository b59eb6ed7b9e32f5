from typing import Any

from venire.annotation.models import Annotator
from venire.fitting.predictions import calibration_notices
from venire.fitting.services import forget


def after_load(loaded: Any) -> None:
    loaded.notices.extend(calibration_notices(loaded.study))


def before_erasure(annotator: Annotator) -> None:
    forget(annotator)
