from datetime import UTC, datetime
from decimal import Decimal

import pytest

from venire.annotation import bulk
from venire.annotation.bulk import Rows
from venire.annotation.models import Annotator

pytestmark = pytest.mark.django_db
ODD = ['"q" \\ %s', "上海 🙂", "null", "", "12", "a\nb"]


def fields(annotator):
    return {field.attname: getattr(annotator, field.attname) for field in Annotator._meta.fields}


def test_rows_come_back_as_they_were_given_and_under_their_own_ids(load, monkeypatch):
    monkeypatch.setattr(bulk, "BATCH_ROWS", 4)
    monkeypatch.setattr(bulk, "MAX_VALUES", 40)
    pool = load().pools.first()
    people = [
        Annotator(
            pool=pool,
            pseudonym=text,
            screening={"said": text} if n % 2 else None,
            window_start=2**63 - 1 - n,
            has_read_instructions=n > 2,
            promised_bonus=Decimal("0.0125") * n,
            active_at=datetime(2026, 1, 1, microsecond=n, tzinfo=UTC) if n else None,
        )
        for n, text in enumerate(ODD)
    ]
    for person, pk in zip(people, Rows.of(Annotator, people).insert(), strict=True):
        person.pk, person.questionnaire = pk, [person.pseudonym]
    Rows.of(Annotator, people, "questionnaire").update([person.pk for person in people])
    assert list(map(fields, Annotator.objects.order_by("pk"))) == list(map(fields, people))
    assert Annotator.objects.filter(screening__isnull=True).count() == 3
