"""Reads all of a study's items at once."""

import json

from django.db.models import TextField
from django.db.models.functions import Cast

from venire.annotation.models import Item, Study
from venire.annotation.sql import stored_record

PLAIN_FIELDS = ("id", "study_id", "name", "group", "in_study_file")
JSON_FIELDS = ("texts", "images_json", "image_files", "metadata")


def stored_items(study: Study) -> list[Item]:
    """Returns the items, oldest first. Django's own way takes twice as long."""
    cells = [Cast(name, TextField()) for name in JSON_FIELDS]
    rows = study.items.order_by("pk").values_list(*PLAIN_FIELDS, *cells)
    names, plain = (*PLAIN_FIELDS, *JSON_FIELDS), len(PLAIN_FIELDS)
    return [
        stored_record(Item, names, (*row[:plain], *json.loads(f"[{','.join(row[plain:])}]")))
        for row in rows.iterator()
    ]
