import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from tests.support import team
from tests.support.rating import join, let_lapse, rate, submit
from tests.support.studies import APPEAL, KIND, pools
from venire.analytics.tables.ratings import RatingsTable
from venire.annotation.assignment import NoItem, next_assignment
from venire.annotation.people.annotators import exclude, reinstate
from venire.annotation.people.erasure import erase
from venire.exports import changes as feed

pytestmark = pytest.mark.django_db


class Reader:
    """Keeps a copy of the ratings by following the feed, and fails on a repeat."""

    def __init__(self, study):
        self.study, self.cursor, self.copy, self.seen = study, (0, 0), {}, set()

    def read(self, size=100):
        changes = feed.changes_since(self.study, self.cursor, size)
        self.cursor = changes.cursor
        rows = [dict(zip(feed.COLUMNS, row, strict=True)) for row in changes.rows]
        for row in rows:
            assert self.copy.get(row["rating"]) != row["status"]
            self.copy[row["rating"]] = row["status"]
            self.seen.add(row["status"])
        return [(row["value"], row["status"]) for row in rows]

    def holds(self):
        return {rating: status for rating, status in self.copy.items() if status != "withdrawn"}


def test_a_revision_an_exclusion_and_a_withdrawal_each_come_once(load):
    reader = Reader(study := load(items=1))
    given = next_assignment(person := join(study))
    submit(person, given, appeal=2)
    assert reader.read() == [(2, "counted")]
    submit(person, given, appeal=5)
    assert reader.read() == [(2, "superseded"), (5, "counted")]
    exclude(person, reason="careless")
    assert reader.read() == [(5, "excluded")]
    erase(person)
    assert reader.read() == [(None, "withdrawn")] * 2
    assert reader.read() == []


def test_a_reader_of_small_pages_keeps_up_with_whatever_happens(load):
    reader = Reader(study := load(items=4, pools=pools(2)))
    chance, people, answered = random.Random(7), [], []
    for _ in range(90):
        action = chance.choice(["join", "rate", "rate", "late", "revise", "ban", "read", "leave"])
        if action == "join" or not people:
            people.append(join(study, chance.choice(["us", "cn"])))
        (person := chance.choice(people)).refresh_from_db()
        if action in ("rate", "late") and not isinstance(given := next_assignment(person), NoItem):
            if action == "late":
                let_lapse(given)
                rate(join(study, person.pool.name), 2)
            submit(person, given)
            answered.append((person, given))
        elif action == "revise" and (own := [given for who, given in answered if who is person]):
            submit(person, chance.choice(own), appeal=chance.randint(1, 5))
        elif action == "ban":
            reinstate(person) if person.excluded_at else exclude(person, reason="careless")
        elif action == "leave" and chance.random() < 0.5:
            people.remove(person)
            erase(person)
        reader.read(size=chance.randint(1, 2) if action == "read" else 1)
    while feed.changes_since(study, reader.cursor, 3).has_more:
        reader.read(3)
    reader.read()
    assert reader.holds() == dict(study.ratings.values_list("pk", "status"))
    assert reader.seen == {"counted", "surplus", "excluded", "superseded", "withdrawn"}


def test_a_change_in_the_middle_of_a_page_comes_on_the_next(load, monkeypatch):
    reader = Reader(study := load(items=1))
    rate(person := join(study))
    settle = feed.last_settled_id

    def exclude_once_settled(*arguments):
        last = settle(*arguments)
        exclude(person, reason="careless")
        return last

    monkeypatch.setattr(feed, "last_settled_id", exclude_once_settled)
    assert [reader.read(), reader.read(), reader.read()] == [
        [(3, "counted")],
        [(3, "excluded")],
        [],
    ]


def test_the_api_gives_a_cursor_to_keep_and_tells_nothing_of_who_withdrew(load):
    study = load(items=2, questions=[APPEAL, KIND])
    rate(person := join(study), appeal=4, kind="art")
    client, url = team.api(study, "viewer"), "/api/v1/studies/taste/ratings/changes/"
    first = client.get(f"{url}?page_size=1").json()
    assert [row["question"] for row in first["results"]] == ["appeal", "kind"]
    erase(person)
    (row,) = client.get(f"{url}?cursor={first['cursor']}").json()["results"]
    known = {name: cell for name, cell in row.items() if cell is not None}
    assert known == {"rating": first["results"][0]["rating"], "status": "withdrawn"}


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("source", ["table", "feed"])
def test_a_page_misses_no_slow_rating_and_keeps_nobody_waiting(load, source):
    study = load(items=3)
    (slow, held), *others = [(p, next_assignment(p)) for p in (join(study), join(study, "cn"))]
    inserted, may_commit = threading.Event(), threading.Event()

    def in_thread(work):
        try:
            return work()
        finally:
            connection.close()

    def submit_slowly():
        with transaction.atomic():
            submit(slow, held, appeal=1)
            inserted.set()
            assert may_commit.wait(30)

    def read():
        if source == "feed":
            return [row[5] for row in feed.changes_since(study, (0, 0), 10).rows]
        return [row[4] for row in RatingsTable(study).page((0, 0), 10).rows]

    with ThreadPoolExecutor(2) as threads:
        writing = threads.submit(in_thread, submit_slowly)
        assert inserted.wait(30)
        if connection.vendor == "sqlite":  # one writer at a time, so no later id can overtake
            assert threads.submit(in_thread, read).result(30) == []
            may_commit.set()
        else:
            submit(*others[0], appeal=2)
            reading = threads.submit(in_thread, read)
            with pytest.raises(TimeoutError):
                reading.result(0.3)
            rate(others[0][0], 1, appeal=3)  # while the page waits
            may_commit.set()
            assert reading.result(30)[:2] == [1, 2]
        writing.result(30)
