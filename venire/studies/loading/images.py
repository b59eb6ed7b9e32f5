"""Checks and stores the images of an item table."""

import io
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from venire.annotation.images import BadImageError, StoredImage, digest_of, open_clean, read_source
from venire.problems import Problem
from venire.progress import Progress
from venire.spec.study.items import ItemSpec, ItemTable
from venire.studies.loading.conversions import Conversions


class ImageLoader:
    """Stores one load's images. A file that the study already holds is not converted again."""

    def __init__(self, already_stored: Iterable[StoredImage], *, check_only: bool) -> None:
        self._check_only = check_only
        self._known = {image.digest: image for image in already_stored}
        self._by_path: dict[Path, StoredImage] = {}
        self._added: list[StoredImage] = []
        self._conversions = Conversions()

    def load(self, table: ItemTable, progress: Progress) -> list[Problem]:
        """Stores or checks every image of the table, and returns the problems."""
        sources = [(item, image) for item in table.items for image in item.images]
        paths = list(dict.fromkeys(image.path for _, image in sources if not image.stored))
        faults: dict[Path, str] = {}
        self._conversions.expect(len(paths))
        # Pillow releases the interpreter lock, so threads use every core.
        threads = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
        try:
            outcomes = threads.map(self._load_file, paths)
            for done, (path, fault) in enumerate(zip(paths, outcomes, strict=True), start=1):
                faults[path] = fault
                progress("Images", done, len(paths))
        finally:
            threads.shutdown(cancel_futures=True)
        problems = []
        for item, image in sources:
            if image.stored and image.stored not in self._known:
                fault = "is no longer stored; upload it again"
            else:
                fault = faults.get(image.path, "")
            if fault:
                problems.append(table.problem(item, f"image {image.typed!r} {fault}"))
        return problems

    def images_of(self, item: ItemSpec, before: Iterable[StoredImage] = ()) -> list[StoredImage]:
        """Returns an item's images. Of one stored twice, it keeps the copy from `before`."""
        own = {image.digest: image for image in before}
        taken = (self._known[i.stored] if i.stored else self._by_path[i.path] for i in item.images)
        return [own.get(image.digest, image) for image in taken]

    def finish(self) -> None:
        """Ends a load that was stored, so that nothing is kept for another try."""
        if not self._check_only:
            self._conversions.delete_used()

    def discard(self) -> None:
        """Deletes the images that a failed load has stored. Their conversions are kept."""
        for image in self._added:
            image.delete()

    def _load_file(self, path: Path) -> str:
        try:
            content = read_source(path)
            digest = digest_of(io.BytesIO(content))
            if digest not in self._known:
                self._add(content, digest)
        except BadImageError as error:
            return str(error)
        self._by_path[path] = self._known[digest]
        return ""

    def _add(self, content: bytes, digest: str) -> None:
        if self._check_only:
            checked = self._conversions.find(content) or open_clean(io.BytesIO(content), quick=True)
            self._known[digest] = StoredImage("", digest, *checked.size)
            return
        image = self._conversions.convert(content).store(digest)
        if self._known.setdefault(digest, image) is image:
            self._added.append(image)
        else:
            image.delete()  # another thread stored a copy of the same file
