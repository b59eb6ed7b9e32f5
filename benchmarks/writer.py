"""How long a researcher's largest changes hold SQLite's one writer, for which everyone else waits.

    python -m benchmarks.writer [--items 30000]

Each figure is the CPU time of the change's longest transaction, so it leaves out waits for the
disk. The study has two pools and no images. It has no ratings until 3.2 an item are imported.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from django.db import connections

from benchmarks.edits import ratings_file, study_file
from venire.cli import venire
from venire.cli.installation import migrate, start_django


@contextmanager
def measuring(name: str) -> Iterator[None]:
    database, starts, spans = connections["default"], [], []
    begin: Callable[[], None] = database._start_transaction_under_autocommit  # type: ignore[attr-defined]
    commit = database.commit

    def timed_begin() -> None:
        begin()
        starts.append(time.thread_time())

    def timed_commit() -> None:
        commit()
        spans.append(time.thread_time() - starts[-1])

    with patch.multiple(
        database, _start_transaction_under_autocommit=timed_begin, commit=timed_commit
    ):
        yield
    print(f"{name:<21} {max(spans):.2f} s", flush=True)


def main(folder: Path, items: int) -> None:
    os.environ.update(VENIRE_HOME=str(folder / "home"), DATABASE_URL="")
    start_django()
    migrate()
    from venire.accounts.access import Access
    from venire.studies.cloning import copy_items
    from venire.studies.loading.services import load_study
    from venire.studies.services import create_study, delete_study
    from venire.studies.study_files import editable_document

    with measuring("study created"):
        study = load_study(study_file(folder, items, 3)).study
    clone = create_study(None, "cli", editable_document(study.spec) | {"name": "clone"}, study)
    with measuring("study cloned"):
        copy_items(clone, lambda *_: None, study.pk)
    with measuring("study deleted"):
        delete_study(Access.of_command_line(clone.study))
    with measuring("quota raised"):
        load_study(study_file(folder, items, 5))
    with measuring("sample drawn"):
        load_study(study_file(folder, items, 5, sample_share=0.5))
    with measuring("drawn with a new seed"):
        load_study(study_file(folder, items, 5, sample_share=0.5, seed=7))
    for edition, name in enumerate(("ratings imported", "every rating revised")):
        ratings = ratings_file(folder, items, edition)
        with measuring(name):
            venire.main(["import", "taste", str(ratings)], standalone_mode=False)
    with measuring("rater erased"):
        venire.main(["erase", "taste", "us", "worker-0", "--yes"], standalone_mode=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=30_000)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args().items)
