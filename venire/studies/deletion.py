"""Deletes many rows quickly. Django's own `delete` first reads each one, which takes seconds."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete


def delete_unreferenced(rows: QuerySet[Any]) -> None:
    """Deletes those of the rows that no other row refers to, in one statement and with no signal.

    Follow it with an ordinary `delete`, which cascades from the rest or refuses to.
    """
    for relation in get_candidate_relations_to_delete(rows.model._meta):
        key: Any = relation.remote_field
        rows = rows.filter(~Exists(key.model._base_manager.filter(**{key.name: OuterRef("pk")})))
    rows._raw_delete(rows.db)
