from collections.abc import Iterator

from django.db.models import QuerySet

from venire.annotation.models import Item, Study
from venire.jobs.models import Job
from venire.studies.models import Upload


def stored_files(studies: QuerySet[Study]) -> Iterator[str]:
    for upload in Upload.objects.filter(study__in=studies):
        yield from (name for _, name in upload.files.values())
    for job in Job.objects.filter(study__in=studies, name="load_upload", state__in=Job.UNFINISHED):
        yield from (name for _, name in job.arguments["files"].values())
    items = Item.objects.filter(study__in=studies).exclude(images_json=[]).only("images_json")
    for image in (image for item in items.iterator() for image in item.images):
        yield from image.file_names
