"""Refusing, on the way in, a study that could not be reported and released in the memory here.

The costs are measured peaks of `venire load`, `import` and `release`, rounded up.
"""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path

from venire.analytics.fingerprint import data_state
from venire.annotation.models import Study
from venire.problems import InputError, Problem
from venire.spec.study.reading import StudyFile
from venire.spec.study.schema import StudySpec
from venire.stats.question import MAX_PAIRED_POOLS

GIGABYTE = 1e9
BASE_BYTES = 300e6
ROW_BYTES = 1100  # an item, its place in a pool, an answer or a judge's answer
IMPORTED_ROW_BYTES = 1500
TEXT_COPIES, IMPORTED_TEXT_COPIES = 5, 8
# For each question: a pair of a few pools, and a pair of many.
POOL_PAIR_BYTES, MATRIX_CELL_BYTES = 100e3, 20e3
# The libraries reserve this much address space and never use it.
RESERVED_BYTES = 1.3e9
# Up to here nothing is refused, so that no misread limit can stop an ordinary study.
ALWAYS_TRIED = 0.5e9


def check_study_fits(file: StudyFile) -> None:
    """Refuses a study file that, with its quotas filled and its judges run, would not fit.

    A stored study that is too large already can still be edited, as long as it does not grow.
    """
    if file.spec is None:
        return
    stored = Study.objects.filter(name=file.spec.name).first()
    items = stored.item_count if stored and file.keeps_items else len(file.table.items)
    planned = _planned_bytes(file.spec, items)
    if stored and planned <= _planned_bytes(stored.spec, stored.item_count):
        return
    texts = (
        text for item in file.table.items for part in item.texts.values() for text in part.values()
    )
    # Each of a judge's answers keeps its prompt.
    copies = TEXT_COPIES * (1 + len(file.spec.judges) * len(file.spec.form.judged_fields))
    _check(
        planned + copies * sum(map(len, texts)),
        f"Once its {items:,} items are rated and judged, this study",
        "Lower `ratings_per_item`, or split it into smaller studies",
        file.table.file,
    )


def check_import_fits(study: Study, path: Path, rows: int = 0) -> None:
    """Refuses a file that would not fit, or after which the study would not."""
    size = path.stat().st_size if path.is_file() else 0
    importing = IMPORTED_ROW_BYTES * rows + IMPORTED_TEXT_COPIES * size
    _check(importing, "Importing this file", "Split it into smaller files", str(path))
    held = data_state(study).values + study.item_count * len(study.spec.pools)
    reporting = ROW_BYTES * (held + rows) + _comparing_bytes(study.spec)
    _check(reporting, "With these rows, the study", "Split it into smaller studies", str(path))


def _planned_bytes(spec: StudySpec, items: int) -> float:
    ratings = spec.sample_share * sum(pool.ratings_per_item for pool in spec.pools)
    answers = len(spec.form.fields) * ratings
    judged = len(spec.form.judged_fields) * len(spec.judges)
    return ROW_BYTES * items * (1 + len(spec.pools) + answers + judged) + _comparing_bytes(spec)


def _comparing_bytes(spec: StudySpec) -> float:
    each = POOL_PAIR_BYTES if len(spec.pools) <= MAX_PAIRED_POOLS else MATRIX_CELL_BYTES
    return each * math.comb(len(spec.pools), 2) * len(spec.form.fields)


def _check(needed: float, subject: str, advice: str, file: str) -> None:
    needed += BASE_BYTES
    if needed > ALWAYS_TRIED and needed > (available := memory_limit()):
        message = (
            f"{subject} needs about {needed / GIGABYTE:,.1f} GB of memory, and the limit here is"
            f" {available / GIGABYTE:,.1f} GB. {advice}. If the workers have more memory, set"
            " VENIRE_MEMORY_GB."
        )
        raise InputError(Problem(message, file))


def memory_limit() -> float:
    """Returns the bytes that one process may use: as stated, or as the machine allows."""
    if stated := os.environ.get("VENIRE_MEMORY_GB"):
        try:
            return float(stated) * GIGABYTE
        except ValueError:
            raise InputError("VENIRE_MEMORY_GB must be a number, such as 16.") from None
    if sys.platform == "win32":
        return math.inf
    import resource

    limits = [float(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))]
    with suppress(OSError, ValueError):  # a container's, where it has one
        limits.append(float(Path("/sys/fs/cgroup/memory.max").read_text()))
    for kind, unused in ((resource.RLIMIT_AS, RESERVED_BYTES), (resource.RLIMIT_DATA, 0)):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            limits.append(max(limit - unused, 0))
    return min(limits)
