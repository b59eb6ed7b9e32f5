import threading
from collections import Counter

import pytest
from django.db import IntegrityError, OperationalError, close_old_connections, connection

from tests.support.rating import join, rate
from tests.support.studies import pools
from venire.annotation import statements
from venire.annotation.assignment import next_assignment
from venire.annotation.locks import lock_annotator
from venire.annotation.models import Annotator, Assignment, Slot
from venire.annotation.sql import insert

pytestmark = pytest.mark.django_db(transaction=True)


def stored_fields(record):
    return {field.name: getattr(record, field.attname) for field in record._meta.fields}


def test_a_lease_that_fails_halfway_leaves_nothing_behind(load):
    annotator = join(load(items=1, pools=pools(1)))
    given, other = next_assignment(annotator), Slot.objects.get(pool__name="cn")

    def take_a_place_and_fail():
        with lock_annotator(annotator):
            statements.TAKE_PLACE.execute(slot=other.pk)
            insert(given)

    with pytest.raises(IntegrityError):
        take_a_place_and_fail()
    assert (Slot.objects.get(pk=other.pk).free, Assignment.objects.count()) == (1, 1)


def test_records_are_written_and_read_as_the_orm_does_it(load):
    annotator = join(load())
    Annotator.objects.update(screening={"born": "上海"}, promised_bonus="0.0125")
    given = next_assignment(annotator)
    assert stored_fields(given) == stored_fields(Assignment.objects.get())
    [[read, pool, _]] = statements.ANNOTATOR_BY_SECRET.records(secret=annotator.secret)
    assert stored_fields(read) == stored_fields(Annotator.objects.get())
    assert stored_fields(pool) == stored_fields(annotator.pool)


def test_threads_that_race_fill_each_quota_exactly(load):
    study = load(items=12, pools=pools(3))

    def work(annotator):
        rate(annotator)
        connection.close()

    threads = [threading.Thread(target=work, args=[join(study)]) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert Counter(study.ratings.values_list("slot__item__name", "status")) == {
        (f"i{n}", "counted"): 3 for n in range(12)
    }
    assert sum(Annotator.objects.values_list("rated_count", flat=True)) == 36


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has no server to lose")
def test_a_connection_that_postgresql_ended_is_an_outage_and_is_then_replaced(load):
    rate(annotator := join(load()), 1)
    other = connection.copy()
    backend = connection.connection.info.backend_pid
    other.cursor().execute("SELECT pg_terminate_backend(%s, 10000)", [backend])
    other.close()
    with pytest.raises(OperationalError):
        statements.ANNOTATOR_BY_SECRET.records(secret=annotator.secret)
    close_old_connections()  # as between two requests
    assert len(rate(annotator, 1)) == 1


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite always takes the index")
def test_a_lease_reads_by_index_though_the_table_was_empty_when_analysed(load):
    annotator, cursor = join(load()), connection.cursor()
    cursor.execute("VACUUM ANALYZE annotation_assignment")
    scans = "SELECT pg_stat_get_xact_numscans('annotation_assignment'::regclass)"
    with lock_annotator(annotator):
        before = cursor.execute(scans).fetchone()
        assert next_assignment(annotator).number == 1
        assert cursor.execute(scans).fetchone() == before


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite prepares by itself")
def test_statements_are_prepared_once_and_the_orm_s_queries_are_not():
    connection.close()
    for number in (1, 2**20, 2**40) * 3:
        statements.FIRST_OPEN.rows(pool=number)
        Slot.objects.count()
    prepared = connection.cursor().execute("SELECT statement FROM pg_prepared_statements")
    assert prepared.fetchall() == [(statements.FIRST_OPEN.text.replace(":pool", "$1"),)]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite always takes the index")
def test_a_lease_reads_the_front_of_the_order_and_not_every_open_slot(load):
    annotator, cursor = join(load(items=300)), connection.cursor()
    cursor.execute("ANALYZE annotation_slot")
    read = """
        SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables
        WHERE relname = 'annotation_slot'
    """
    with lock_annotator(annotator):
        [before] = cursor.execute(read).fetchone()
        next_assignment(annotator)
        assert 0 < cursor.execute(read).fetchone()[0] - before < 50
