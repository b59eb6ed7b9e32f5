"""Reads all of a study's items at once."""

import json

from django.db.models import TextField
from django.db.models.base import ModelState
from django.db.models.functions import Cast

from venire.annotation.models import Item, Study

PLAIN_FIELDS = ("id", "study_id", "name", "group", "in_study_file")
JSON_FIELDS = ("texts", "images_json", "image_files", "metadata")


def stored_items(study: Study) -> list[Item]:
    """Returns the items, oldest first. Django's own way takes twice as long."""
    cells = [Cast(name, TextField()) for name in JSON_FIELDS]
    rows = study.items.order_by("pk").values_list(*PLAIN_FIELDS, *cells)
    items, database = [], rows.db
    names, plain = (*PLAIN_FIELDS, *JSON_FIELDS), len(PLAIN_FIELDS)
    for row in rows.iterator():
        item, state = object.__new__(Item), ModelState()  # as unpickling does
        state.adding, state.db = False, database
        values = (*row[:plain], *json.loads(f"[{','.join(row[plain:])}]"))
        vars(item).update(zip(names, values, strict=True), _state=state)
        items.append(item)
    return items
