"""How long every page of the dashboard takes when the study has a million ratings.

    python -m benchmarks.researcher_pages [RATINGS]
    DATABASE_URL=postgres://... python -m benchmarks.researcher_pages

It fills a scratch installation, or uses the study `large` in VENIRE_HOME if that is set. Pages are
found in the URL configuration and asked through Django's test client, as the study's owner. The
exit status is 1 if one is slower than the target.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from statistics import median
from typing import Any

from django.urls import URLResolver, get_resolver, reverse

from benchmarks.large_study import fill_study
from benchmarks.report_refresh import EXCLUDED_SHARE
from venire.cli.installation import migrate, start_django

TARGET_MS = 300
REPEATS = 7
# Further ways to ask for a page, by its route.
QUERIES = {
    "items": (
        "?sort=contested",
        "?sort=error&pool=cn&page=2000",
        "?search=dish+99&where=cuisine%3Dtamil&sort=contested",
    ),
    "annotators": ("?search=us-12",),
}


def routes() -> Iterator[tuple[str, list[str]]]:
    """The name of each route of the dashboard, and the names of its arguments."""

    def walk(resolver: Any, arguments: list[str]) -> Iterator[tuple[str, list[str]]]:
        for entry in resolver.url_patterns:
            own = [*arguments, *entry.pattern.converters]
            if isinstance(entry, URLResolver):
                yield from walk(entry, own)
            elif entry.name:
                yield entry.name, own

    return walk(get_resolver().namespace_dict["dashboard"][1], [])


def prepare(ratings: int) -> tuple[Any, dict[str, object]]:
    """A signed-in client, and a value for each argument that the study can supply."""
    from django.contrib.auth.models import User
    from django.test import Client

    from venire.accounts.access import Access
    from venire.analytics.services import refresh_report
    from venire.annotation.models import Study
    from venire.annotation.people.annotators import exclude
    from venire.jobs.queue import run_waiting_jobs

    study = Study.objects.filter(name="large").first()
    if study is None:
        study = fill_study(ratings=ratings)
        for annotator in list(study.pools.first().annotators.all())[::EXCLUDED_SHARE]:
            exclude(annotator, reason="simulated carelessness")
    wall, cpu = time.perf_counter(), time.process_time()
    job = refresh_report(Access.of_command_line(study))
    run_waiting_jobs()
    print(f"{study.ratings.count():,} ratings of {study.item_count:,} items")
    print(f"Refresh: {time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} s of CPU")
    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get_or_create(username="benchmark", is_superuser=True)[0])
    item = study.items.earliest("pk").pk
    entry = {"kind": "questions", "index": 0}
    return client, {"name": study.name, "pool": "us", "item_id": item, "job_id": job.pk, **entry}


def time_page(client: Any, address: str) -> tuple[float, float]:
    """The median milliseconds by the wall clock, and of this process's CPU."""
    walls, cpus = [], []
    for _ in range(REPEATS):
        wall, cpu = time.perf_counter(), time.process_time()
        client.get(address)
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return 1000 * median(walls), 1000 * median(cpus)


def main(ratings: int) -> bool:
    start_django()
    migrate()
    client, values = prepare(ratings)
    slowest, left_out = 0.0, []
    print(f"{'wall ms':>8} {'CPU ms':>7}  page")
    for name, arguments in routes():
        if unknown := [argument for argument in arguments if argument not in values]:
            left_out.append(f"{name} (needs {', '.join(unknown)})")
            continue
        address = reverse(f"dashboard:{name}", kwargs={key: values[key] for key in arguments})
        first = client.get(address)
        if first.status_code != 200 or "Content-Disposition" in first:
            left_out.append(
                f"{name} ({'a download' if first.status_code == 200 else first.status_code})"
            )
            continue
        for query in ("", *QUERIES.get(name, ())):
            wall, cpu = time_page(client, address + query)
            slowest = max(slowest, wall)
            print(f"{wall:8.0f} {cpu:7.0f}  {address}{query}{'  SLOW' * (wall >= TARGET_MS)}")
    print(f"Not timed: {'; '.join(left_out)}")
    print(f"Slowest: {slowest:.0f} ms, against a target of {TARGET_MS}")
    return slowest < TARGET_MS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("VENIRE_HOME", scratch)
        sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000))
