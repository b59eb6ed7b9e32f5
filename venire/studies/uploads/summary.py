"""Summarises an upload for the researcher, before it is stored."""

import base64
import io
from contextlib import suppress
from typing import Any

from venire.annotation.images import BadImageError, open_clean
from venire.spec.study.item_turns import readable
from venire.spec.study.items import ItemSpec, text_cells
from venire.spec.study.reading import StudyFile
from venire.studies.loading.plan import Plan

SAMPLE_ITEMS, SAMPLE_CHARACTERS, SAMPLE_SIDE = 5, 300, 160


def summarise_file(file: StudyFile | None) -> dict[str, Any]:
    """Says what was understood of an upload. `file` is None if it could not be read."""
    items, spec = (file.table.items, file.spec) if file else ([], None)
    return {
        "items": len(items),
        "images": len({image.typed for item in items for image in item.images}),
        "groups": len({item.group for item in items} - {""}),
        "texts": list({column: None for item in items for column in text_cells(item.texts)}),
        "metadata": list({column: None for item in items for column in item.metadata}),
        "questions": [question.name for question in spec.questions] if spec else [],
        "pools": [pool.name for pool in spec.pools] if spec else [],
        "sample": [_sample(item) for item in items[:SAMPLE_ITEMS]],
    }


def summarise_plan(plan: Plan) -> dict[str, Any]:
    """Says what is wrong with an upload, and what storing it would change."""
    data = plan.as_data()
    return {
        "added": plan.items_added,
        "changed": plan.items_changed,
        "removed": plan.items_removed,
        "notices": plan.notices,
        "problems": data["refusals"],
        "plan": data,
    }


def _sample(item: ItemSpec) -> dict[str, Any]:
    thumbnails = []
    for image in item.images:
        with suppress(BadImageError):  # it is among the problems
            if not image.stored:
                small, saved = open_clean(image.path), io.BytesIO()
                small.thumbnail((SAMPLE_SIDE, SAMPLE_SIDE))
                small.save(saved, "JPEG")
                thumbnails.append(base64.b64encode(saved.getvalue()).decode())
    texts = [
        {"column": column, "text": readable(column.partition(".")[0], text)[:SAMPLE_CHARACTERS]}
        for column, text in text_cells(item.texts).items()
    ]
    return {"item": item.name, "row": item.row, "texts": texts, "thumbnails": thumbnails}
