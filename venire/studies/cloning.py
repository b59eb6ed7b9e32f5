"""Clones a study: the same questions, pools, judges and items, with no ratings and no team."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from django.db import transaction
from django.urls import reverse
from django.utils.crypto import get_random_string

from venire.accounts.access import Access
from venire.annotation.bulk import Rows
from venire.annotation.models import Item, Study
from venire.jobs.models import Job
from venire.jobs.queue import job, start_job
from venire.jobs.scratch import scratch_folder
from venire.progress import Progress
from venire.spec.study.dumping import study_yaml
from venire.spec.study.reading import read_study_file
from venire.studies.loading.plan import StalePlanError
from venire.studies.loading.services import store_study
from venire.studies.services import create_study
from venire.studies.study_files import STUDY_FILE, editable_document, study_files, write_files
from venire.studies.translations import store_outdated, stored_outdated

CODE_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
NEW_CODES = (
    " Its pools have new completion codes, and none of the original's own return URLs. Give your"
    " panel the new codes, which are in each pool's settings."
)


def clone_study(access: Access, name: str) -> Job:
    """Creates the clone as a draft, and starts the job that copies its items."""
    source = access.study
    document = editable_document(source.spec) | {"name": name}
    _renew_codes(document, source)
    with transaction.atomic():
        clone = create_study(access.user, access.via, document, clone_of=source)
        access.record("cloned the study", f"as {clone.study}")
        return start_job(clone, copy_items, source=source.pk)


def _renew_codes(document: dict[str, Any], source: Study) -> None:
    """Makes new completion codes and drops the return URLs, which belong to the original."""
    renewed: dict[str, str] = defaultdict(lambda: get_random_string(8, CODE_LETTERS))
    for entry, pool in zip(document["pools"], source.spec.pools, strict=True):
        if pool.panel and (old := pool.panel.return_urls | pool.panel.codes):
            entry["panel"].pop("return_urls", None)
            entry["panel"]["codes"] = {outcome: renewed[code] for outcome, code in old.items()}


@job("copy_items", "Copying the items")
def copy_items(access: Access, progress: Progress, source: int) -> dict[str, Any]:
    study, original = access.study, Study.objects.filter(pk=source).first()
    if original and original.item_count:
        with scratch_folder() as folder:
            progress("Reading the items", 0, 0)
            write_files(study_files(original), folder)
            while not _try_store_items(study, original, folder, progress):
                study.refresh_from_db()
    has_codes = any(pool.panel and pool.panel.codes for pool in study.spec.pools)
    return {
        "message": "The clone is ready. It is a draft, with no ratings." + NEW_CODES * has_codes,
        "url": reverse("dashboard:setup", args=[study.name]),
    }


def _try_store_items(study: Study, original: Study, folder: Path, progress: Progress) -> bool:
    """Stores the items in `folder`, unless that would undo an edit made to the clone meanwhile."""
    (folder / STUDY_FILE).write_text(study_yaml(editable_document(study.spec)), "utf-8")
    file = read_study_file(folder / STUDY_FILE, is_generated=True)
    typed = dict(original.items.exclude(image_files=[]).values_list("name", "image_files"))
    try:
        with store_study(file, progress) as loaded:
            if loaded.edit.before.model_dump() != study.spec.model_dump():
                raise StalePlanError
            _keep_image_paths(loaded.edit.items.resulting, typed)
            store_outdated(study, stored_outdated(original) | stored_outdated(study))
    except StalePlanError:
        return False
    return True


def _keep_image_paths(items: list[Item], typed: dict[str, list[str]]) -> None:
    """Copies the typed image paths, so that the researcher's own table fits the clone too."""
    paths = {item.id: typed[item.name] for item in items if item.name in typed}
    Rows(Item, {"image_files": [*paths.values()]}).update([*paths])
