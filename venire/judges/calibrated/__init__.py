"""A judge calibrated to each pool. It is fitted each time it is asked, on the ratings so far."""

from venire.judges.calibrated.fits import Fit, calibration_notices, fit_pools
from venire.judges.calibrated.predictions import Prediction, Status, predict
from venire.judges.calibrated.routing import JudgeStoppedError, predict_item, send_doubtful

__all__ = [
    "Fit",
    "JudgeStoppedError",
    "Prediction",
    "Status",
    "calibration_notices",
    "fit_pools",
    "predict",
    "predict_item",
    "send_doubtful",
]
