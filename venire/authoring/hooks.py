from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from venire.annotation.models import Study
from venire.annotation.slots import request_ratings
from venire.authoring.models import Draft
from venire.spec.text import is_written_in


def after_load(loaded: Any) -> None:
    if not loaded.study.drafts.exists():  # or it would read every slot, with the study locked
        return
    for old, new in loaded.edit.renamed_pools.items():
        loaded.study.drafts.filter(pool=old).update(pool=new)
    # A pool that has joined since gets the accepted items that it can read.
    for pool in loaded.study.pools.all():
        closed = pool.slots.filter(
            item__draft__isnull=False, item__in_study_file=False, quota=0, extra_for=""
        )
        for slot in closed.select_related("item"):
            if is_written_in(slot.item.texts["prompt"], pool.spec.language):
                request_ratings(pool, slot.item)


def stored_files(studies: QuerySet[Study]) -> Iterator[str]:
    for draft in Draft.objects.filter(study__in=studies).only("image_json"):
        if image := draft.image:
            yield from image.file_names
