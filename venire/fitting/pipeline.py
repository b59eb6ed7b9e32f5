"""A pipeline's new items go to the calibrated judge, and the doubtful ones on to people."""

from collections.abc import Iterable

from venire.annotation.models import Item, Study
from venire.annotation.slots import request_ratings
from venire.fitting.predictions import Prediction, calibrate, predict
from venire.fitting.scores import Status
from venire.judges.current import current_judges, current_judgments
from venire.judges.models import Judge
from venire.judges.services import start_run
from venire.problems import InputError
from venire.web.api_errors import ConflictError


def require_calibration(study: Study) -> None:
    if not study.spec.calibration:
        raise InputError(f"Study {study.name!r} has no `calibration:` in its study file.")


def predict_item(study: Study, item: Item) -> list[Prediction]:
    """Returns an item's predictions, and sends it to each pool in doubt.

    It starts the judge if that has yet to answer. Asking again is harmless, and is how to wait.
    """
    for spec in study.spec.calibration:
        judge = current_judges(study).filter(name=spec.judge, source=Judge.Source.MODEL).first()
        judged = current_judgments(study).filter(judge=judge, item=item, question=spec.question)
        if judge is None or judge.is_wanted or judged.exists():
            continue
        if judge.stop_reason or judge.is_cancelled:  # a pipeline must not undo either
            reason = judge.stop_reason or "Its run was cancelled."
            raise ConflictError(f"{judge.name} is stopped. {reason}")
        start_run(judge)
    rows = predict(study, calibrate(study), item)
    send_doubtful(study, rows)
    return rows


def send_doubtful(study: Study, rows: Iterable[Prediction]) -> int:
    """Puts each doubtful item in the queue of the pool in doubt, and returns how many were new."""
    rows, pools = list(rows), {pool.name: pool for pool in study.pools.all()}
    doubtful = {(r.item, r.pool) for r in rows if r.status == Status.DOUBTFUL and not r.queued}
    for name, pool in sorted(doubtful):
        request_ratings(pools[pool], study.items.get(name=name))
    for row in rows:
        row.queued |= (row.item, row.pool) in doubtful
    return len(doubtful)
