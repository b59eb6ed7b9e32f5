"""Adds items that are not in the study file, such as a pipeline's or a writer's."""

import hashlib
import io
import json
from collections.abc import Iterable, Mapping, Sequence

from django.db.models import F
from pydantic import TypeAdapter, ValidationError

from venire.annotation.images import (
    MAX_BYTES,
    BadImageError,
    StoredImage,
    as_images_json,
    store_image,
)
from venire.annotation.locks import lock_study
from venire.annotation.models import Item, Slot, Study
from venire.annotation.slots import new_slot
from venire.problems import InputError
from venire.spec.study.item_headers import is_shown_by_name
from venire.spec.study.item_pools import POOLS, pools_cell
from venire.spec.study.item_rows import conversation_faults
from venire.spec.study.items import (
    IMAGE_COLUMNS,
    MAX_NAME_LENGTH,
    MESSAGES,
    TEXT_COLUMNS,
    text_cells,
)
from venire.spec.text import ANY_LANGUAGE, Text
from venire.tables.conversations import read_conversation

# So many of the oldest and newest items show how columns are spelt, however large the study is.
SPELLING_SAMPLE = 200
_TEXTS = TypeAdapter(dict[str, Text])


def add_item(
    study: Study,
    *,
    name: str,
    texts: Mapping[str, object],
    images: Sequence[bytes],
    image_columns: Sequence[str] = (),
    group: str = "",
    metadata: Mapping[str, str] | None = None,
) -> Item:
    """Checks and stores an item that no pool gets until `request_ratings`. A repeat is harmless.

    Each text may be given by language, and `messages` as a list. `image_columns` are those of
    `ImageSource`.
    """
    tagged = _validate(study, name, texts, images, image_columns, {**(metadata or {}), "": group})
    digests = [hashlib.sha256(image).hexdigest() for image in images]
    stored: list[StoredImage] = []
    try:
        if not study.items.filter(name=name).exists():
            for image, digest in zip(images, digests, strict=True):
                stored.append(store_image(io.BytesIO(image), digest))
        with lock_study(study.pk):
            found = study.items.filter(name=name).first()
            item = found or create_item(
                study,
                name=name,
                texts=tagged,
                images=stored,
                image_columns=image_columns,
                group=group,
                metadata=metadata or {},
            )
        stored = stored if found else []
    except BadImageError as error:
        raise InputError(f"Image {len(stored) + 1} of item {name!r} {error}.") from error
    finally:
        for unused in stored:
            unused.delete()
    if (item.texts, [image.digest for image in item.images]) != (tagged, digests):
        raise InputError(f"The study already has a different item {name!r}. Use another id.")
    return item


def create_item(
    study: Study,
    *,
    name: str,
    texts: dict[str, dict[str, str]],
    images: Sequence[StoredImage],
    image_columns: Sequence[str] = (),
    group: str,
    metadata: Mapping[str, str],
) -> Item:
    """Stores an item that has been checked, with no quota yet. Call inside `lock_study`."""
    known = study.items.values_list("metadata", flat=True)
    sample = [*known.order_by("pk")[:SPELLING_SAMPLE], *known.order_by("-pk")[:SPELLING_SAMPLE]]
    item = study.items.create(
        name=name,
        texts=texts,
        images_json=as_images_json(images, image_columns),
        image_files=[f"added/{image.digest[:16]}{image.ending}" for image in images],
        group=group,
        metadata=_respelled(metadata, _spellings(sample)) | {POOLS: pools_cell(())},
        in_study_file=False,
    )
    Slot.objects.bulk_create(new_slot(pool, item.pk, name, 0) for pool in study.pools.all())
    Study.objects.filter(pk=study.pk).update(item_count=F("item_count") + 1)
    study.item_count += 1
    return item


def _validate(
    study: Study,
    name: str,
    texts: Mapping[str, object],
    images: Sequence[bytes],
    image_columns: Sequence[str],
    details: Mapping[str, str],
) -> dict[str, dict[str, str]]:
    """Refuses an item that cannot be stored, and returns its texts by language."""
    try:
        tagged = _TEXTS.validate_python(_with_stored_messages(texts))
    except ValidationError as error:
        raise InputError(f"Item {name!r}: {error.errors()[0]['msg']}.") from error
    except ValueError as error:
        raise InputError(f"Item {name!r}: {MESSAGES} {error}.") from error
    listed = {column.lower() for column in study.spec.metadata_columns}
    shown = len({column.partition(".")[0] for column in image_columns} - {""}) or len(images)
    columns = {column.lower() for column in (*text_cells(tagged), *image_columns)}
    faults = {
        **dict.fromkeys(conversation_faults(tagged, shown), True),
        f"its id must have 1 to {MAX_NAME_LENGTH} characters, and no space at either end": not (
            0 < len(name) <= MAX_NAME_LENGTH and name == name.strip()
        ),
        f"its texts are {', '.join(TEXT_COLUMNS)}": not set(tagged) <= set(TEXT_COLUMNS),
        "it has nothing to show": not (tagged or images),
        f"it may have {len(IMAGE_COLUMNS)} images": shown > len(IMAGE_COLUMNS),
        f"an image may be {MAX_BYTES // 1_000_000} MB": any(len(i) > MAX_BYTES for i in images),
        "its metadata uses the name of a column that items already have": any(
            is_shown_by_name(key) and key.lower() not in listed for key in details
        ),
        "it shows a column that is among the study's `metadata_columns`": bool(columns & listed),
        "text cannot hold NUL": "\\u0000" in json.dumps([name, tagged, details]),
        "a pairwise question needs a response and a response_b": study.spec.form.compares_responses
        and not {"response", "response_b"} <= set(tagged),
    }
    if found := [f"Item {name!r}: {fault}." for fault, is_there in faults.items() if is_there]:
        raise InputError(" ".join(found))
    return tagged


def _with_stored_messages(texts: Mapping[str, object]) -> Mapping[str, object]:
    """Spells each conversation as an item table's is stored."""
    if MESSAGES not in texts:
        return texts
    given = texts[MESSAGES]
    cells = {
        language: read_conversation(turns if isinstance(turns, str) else json.dumps(turns)).cell()
        for language, turns in (given if isinstance(given, dict) else {ANY_LANGUAGE: given}).items()
    }
    return {**texts, MESSAGES: cells}


def normalise_item_columns(study: Study) -> None:
    """Respells the added items' columns as in the item table, which cannot hold both spellings."""
    if added := list(study.items.filter(in_study_file=False).only("study", "metadata")):
        listed = study.items.filter(in_study_file=True).values_list("metadata", flat=True)
        spellings = _spellings([*listed, *(item.metadata for item in added)])
        for item in added:
            if (metadata := _respelled(item.metadata, spellings)) != item.metadata:
                item.metadata = metadata
                item.save(update_fields=["metadata"])


def _spellings(rows: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Maps each column, in lower case, to the first spelling that is met."""
    columns = dict.fromkeys(column for row in rows for column in row)
    return {column.casefold(): column for column in reversed(columns)}


def _respelled(metadata: Mapping[str, str], spellings: Mapping[str, str]) -> dict[str, str]:
    return {spellings.get(column.casefold(), column): cell for column, cell in metadata.items()}
