"""What one lease and one rating cost as a study grows and fills, without HTTP.

SQLite:      python -m benchmarks.assignment
PostgreSQL:  python -m tests.support.services python -m benchmarks.assignment
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

import django
from django.core.management import call_command

SIZES = (626, 62_600)
ANNOTATORS, CYCLES = 16, 300


def milliseconds_a_cycle(items: int, full: float, folder: Path) -> float:
    from tests.support.rating import join, rate
    from tests.support.studies import write_study
    from venire.platform.studies import load_study

    pool = {"name": "us", "ratings_per_item": 5}
    study = load_study(write_study(folder, items, name=f"s{items}-{full}", pools=[pool])).study
    slots = study.pools.get().slots
    last_full = slots.order_by("position").values_list("position", flat=True)[int(items * full)]
    slots.filter(position__lt=last_full).update(free=0)
    people, times = [join(study) for _ in range(ANNOTATORS)], []
    for turn in range(CYCLES):
        start = time.perf_counter()
        if rate(people[turn % ANNOTATORS], 1):
            times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # a scratch installation
    django.setup()
    call_command("migrate", verbosity=0)
    with tempfile.TemporaryDirectory() as scratch:
        for size, share in ((SIZES[0], 0), (SIZES[1], 0), (SIZES[1], 0.99)):
            cost = milliseconds_a_cycle(size, share, Path(scratch))
            print(f"{size:>7,} items, {share:>4.0%} full: median {cost:.1f} ms")
