"""Reads all of a study's items at once."""

import json

from django.db.models import TextField
from django.db.models.functions import Cast

from venire.annotation.models import Item, Study

JSON_FIELDS = ("texts", "images_json", "image_files", "metadata")


def stored_items(study: Study) -> list[Item]:
    """Returns the items, oldest first. Django would decode each of their JSON cells apart."""
    cells = [Cast(name, TextField()) for name in JSON_FIELDS]
    rows = study.items.order_by("pk").values_list("pk", "name", "group", "in_study_file", *cells)
    items, database = [], rows.db
    for pk, name, group, is_listed, *texts in rows.iterator():
        values = [pk, study.pk, name, group, *json.loads(f"[{','.join(texts)}]"), is_listed]
        items.append(Item.from_db(database, (), values))  # in the order of the model's fields
    return items
