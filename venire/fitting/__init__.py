"""Fits a judge to each pool's ratings, and scores new items with it.

A judge's file is used without a database, a server or Django's settings:

    judge = load_judge("taste.venire")
    scores = judge.score("items.csv")
"""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from venire.fitting.scoring import FittedJudge

__all__ = ["load_judge"]


def load_judge(
    path: str | PathLike[str], *, encoders: Sequence[str | PathLike[str]] = ()
) -> "FittedJudge":
    """Opens a file that `venire fit` wrote. `encoders` are folders with copies of its encoders."""
    from venire.fitting.file import read_judge_file  # every command imports this package
    from venire.fitting.scoring import FittedJudge

    return FittedJudge(read_judge_file(Path(path)), folders=[Path(each) for each in encoders])
