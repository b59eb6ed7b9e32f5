"""Kills commands at random moments of their work, looks at what is left, and runs them again."""

import multiprocessing
import os
import random
import sys
import time
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from PIL import Image

from tests.support.studies import write_study
from tests.surface.archives import FIRST, unpack

ITEMS, IMAGES, RATERS = 300, 40, 5
TABLES = (
    *("annotation_study", "annotation_item", "annotation_slot", "annotation_rating"),
    *("annotation_annotator", "platform_importedrating", "releases_release"),
)

# Each command is a process of its own, forked from one that has imported the slow libraries.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["django.db.models", "pandas", "scipy.stats", "venire.stats"])


def _run_command(variables: dict, words: list[str], log: Path) -> None:
    os.environ.update(variables)
    with log.open("w") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)
    from venire.cli import venire

    venire(words)


def _read_state(variables: dict) -> tuple[Counter, int, int]:
    """Returns the visible rows of each table, the migrations, and the files and hidden rows.

    It changes nothing.
    """
    os.environ.update(variables)
    from venire.cli.installation import start_django

    start_django()
    from django.apps import apps
    from django.db import connection

    from venire.platform.operations.backup.taking import stored_names

    rows, hidden, tables = Counter(), 0, connection.introspection.table_names()
    models = {model._meta.db_table: model for model in apps.get_models()}
    with connection.cursor() as cursor:
        for table in {*TABLES, "django_migrations"} & {*tables}:
            cursor.execute(f"SELECT count(*) FROM {table}")
            rows[table] = stored = cursor.fetchone()[0]
            if table in models and "annotation_hiddenrange" in tables:
                rows[table] = models[table].objects.count()
                hidden += stored - rows[table]
    migrations = rows.pop("django_migrations", 0)
    return +rows, migrations, len(list(stored_names())) + hidden


class CommandKills:
    """`new_installation` gives the variables for an empty database and store, by a name."""

    def __init__(self, folder: Path, new_installation: Callable[[str], dict]) -> None:
        self._folder, self._new_installation = folder, new_installation
        self._random = random.Random(0)
        self._whole: dict[str, tuple[float, tuple]] = {}
        self._counts: dict[str, Counter] = defaultdict(Counter)
        self._faults = Counter({"half written": 0, "retries that failed": 0, "files left": 0})

    def run(self, rounds: int) -> dict:
        """The first round kills nothing. It shows how long each command takes, and its result."""
        study, ratings = self._write_inputs()
        for number in range(rounds + 1):
            folder = self._folder / str(number)
            first, second = (self._installation(folder, name) for name in ("first", "second"))
            old = unpack(FIRST, folder / "old")
            old_home = {"VENIRE_HOME": str(old / "home"), "DATABASE_URL": "", "VENIRE_S3_URL": ""}
            self._start(first, ["token"]).join()  # makes the tables
            self._try("load", first, ["load", study])
            self._try("import", first, ["import", "taste", ratings])
            self._try("release", first, ["release", "taste", "--out", folder / "release.zip"])
            self._try("backup", first, ["backup", folder / "backup.zip"], folder / "backup.zip")
            self._try("restore", second, ["restore", folder / "backup.zip"])
            self._try("undoing an import", second, ["import", "taste", "--undo", 1])
            self._try("upgrade (on SQLite)", old_home, ["token"])
        return {"commands": self._counts, "must be zero": self._faults}

    def _try(self, kind: str, variables: dict, words: list, output: Path | None = None) -> None:
        def outcome() -> tuple:
            rows, migrations, files = self._state(variables)
            is_written = output and output.exists() and zipfile.ZipFile(output).testzip() is None
            return (rows, migrations, bool(is_written)), files

        before, files_before = outcome()
        process = self._start(variables, words)
        began, temporary = time.monotonic(), Path(variables["VENIRE_HOME"], "tmp")
        if kind not in self._whole:
            process.join()
            assert process.exitcode == 0, (self._folder / "log").read_text()
            self._whole[kind] = (time.monotonic() - began, outcome())
            return
        seconds, (whole, files) = self._whole[kind]
        process.join(self._random.uniform(0, seconds))
        process.kill()
        process.join()
        left, files_left = outcome()
        is_whole = left == whole
        self._counts[kind]["had finished" if is_whole else "killed before the end"] += 1
        self._counts[kind]["with files or rows half stored"] += (
            not is_whole and files_left > files_before
        )
        self._faults["half written"] += left not in (before, whole)

        retry = self._start(variables, ["token"] if is_whole else words)
        retry.join()
        after, files_after = outcome()
        self._faults["retries that failed"] += retry.exitcode != 0 or after != whole
        debris = [*temporary.glob("*/"), *self._folder.rglob("*.part")]
        self._faults["files left"] += len(debris) + abs(files_after - files)
        print(f"{kind}: {dict(self._faults)}", file=sys.stderr)

    def _start(self, variables: dict, words: list) -> multiprocessing.Process:
        """Returns once the command has begun its work, which it does by making a folder."""
        temporary = Path(variables["VENIRE_HOME"], "tmp")
        earlier = set(temporary.glob("*/"))
        arguments = (variables, list(map(str, words)), self._folder / "log")
        process = processes.Process(target=_run_command, args=arguments)
        process.start()
        while process.is_alive() and set(temporary.glob("*/")) <= earlier:
            time.sleep(0.005)
        return process

    def _state(self, variables: dict) -> tuple[Counter, int, int]:
        with ProcessPoolExecutor(1, processes) as pool:
            return pool.submit(_read_state, variables).result()

    def _installation(self, folder: Path, name: str) -> dict:
        own = {"VENIRE_HOME": str(folder / name), "DATABASE_URL": "", "VENIRE_S3_URL": ""}
        return own | self._new_installation(f"{name}{folder.name}")

    def _write_inputs(self) -> tuple[Path, Path]:
        folder = self._folder / "study"
        items = [
            {"item": f"i{n}", "prompt": f"Prompt {n}", "image": f"{n % IMAGES}.png"}
            for n in range(ITEMS)
        ]
        study = write_study(folder, items)
        for number in range(IMAGES):
            Image.effect_noise((320, 240), 10 + number).save(folder / f"{number}.png")
        rows = [
            f"i{item},r{rater},{pool},appeal,{1 + item % 3 + self._random.randrange(3)},true\n"
            for item in range(ITEMS)
            for rater in range(RATERS)
            for pool in ("us", "cn")
        ]
        header = "item,rater,pool,question,value,simulated\n"
        (folder / "ratings.csv").write_text(header + "".join(rows))
        return study, folder / "ratings.csv"
