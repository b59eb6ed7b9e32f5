"""The way into a server: its studies, and making a new one."""

import json
import os
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, Any, Self

import pandas as pd

from venire.client import hugging_face
from venire.client.connection import Connection
from venire.client.console import Console
from venire.client.errors import VenireError, as_client_errors
from venire.client.frames import plain_frame, to_parquet
from venire.client.item_files import ItemFiles, image_columns
from venire.client.study import Study
from venire.home import DEFAULT_URL
from venire.problems import InputError, Problem
from venire.tables import limits

ITEMS = "items"
# These keys name a judge, or a judge's file, which a study gets only with its items.
JUDGE_KEYS = ("judges", "ensembles", "calibration")


class Client:
    """A Venire server, as the owner of a token may use it.

    Args:
        url: The server's address. By default it is `VENIRE_URL`, or else that of `venire serve`.
        token: An API token. By default it is `VENIRE_TOKEN`.
        timeout: The most seconds to wait for one job or judge. By default there is no limit.
        quiet: Print no notices and no progress.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        timeout: float | None = None,
        quiet: bool = False,
    ) -> None:
        self._api = Connection(
            url or os.environ.get("VENIRE_URL") or DEFAULT_URL,
            os.environ.get("VENIRE_TOKEN", "") if token is None else token,
            timeout,
            Console(quiet),
        )

    def __repr__(self) -> str:
        return f"Client({self._api.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._api.close()

    def studies(self) -> pd.DataFrame:
        """Lists the studies that you are a member of."""
        columns = ["name", "title", "state", "items", "pools", "questions"]
        return pd.DataFrame(self._api.json("GET", "studies/")["results"], columns=columns)

    def study(self, name: str) -> Study:
        """Returns a study that the server has."""
        study = Study(self._api, name)
        study.summary()
        return study

    def create_study(
        self,
        name: str,
        items: Any,
        *,
        files: Mapping[str, str] | None = None,
        update: bool = False,
        keep_translations: bool = False,
        **keys: Any,
    ) -> Study:
        """Creates a draft study with its items, or returns the study if it is already just so.

        Args:
            name: The study's name.
            items: A DataFrame or a `datasets.Dataset`, with the columns of an item table. An image
                is a path, bytes or a PIL image.
            files: The text of each template or notes file that a judge names, by that name.
            update: Change a study that exists and differs. Without this, that is an error.
            keep_translations: The translations of texts that an update rewords are still right.
            keys: The other keys of a study file, such as `questions`, `pools` and `judges`.
        """
        study, found = Study(self._api, name), None
        try:
            found = study.summary()
        except VenireError as error:
            if error.code != "not_found":
                raise
        stored = _stored_images(study) if found and found["items"] else set()
        document = json.loads(json.dumps({"venire": 1, "name": name, **keys}, default=_for_json))
        fields = {"update": update, "keep_translations": keep_translations}
        notices: list[str] = []
        with TemporaryFile() as archive:
            with as_client_errors():
                rows, metadata = _rows(items, notices), document.get("metadata_columns") or ()
                upload = _pack(rows, files or {}, archive, stored=stored, metadata=metadata)
            if not found:
                draft = {k: v for k, v in document.items() if not (files and k in JUDGE_KEYS)}
                self._api.json("POST", "studies/", json=draft)
            try:
                data = fields | {"study_file": json.dumps(document)}
                loaded = study.request("POST", "load/", data=data, files=upload)
            except VenireError as error:
                if not found and error.code in ("invalid", "too_large"):
                    _delete_if_empty(study)
                raise
        self._api.console.notes([*notices, *loaded["notices"]])
        return study


def _for_json(value: Any) -> Any:
    """Spells NumPy's and pandas's numbers and arrays as Python's, and anything else as text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _delete_if_empty(study: Study) -> None:
    with suppress(VenireError):  # without the scope `manage`, the draft stays
        if not study.summary()["items"]:
            study.request("DELETE", "")


def _stored_images(study: Study) -> set[str]:
    """Names the study's images, so that rows from `Study.items` can be sent back as they are."""
    items = study.items()
    return {name for column in image_columns(list(items.columns)) for name in items[column]}


def _pack(
    rows: Iterable[Mapping[str, Any]], files: Mapping[str, str], archive: IO[bytes], **known: Any
) -> list[tuple[str, tuple[str, Any]]]:
    """Zips the images and the judges' files into `archive`, and returns the files to upload."""
    with zipfile.ZipFile(archive, "w") as zipped:

        def save(name: str, content: bytes | str) -> None:
            zipped.writestr(name, content)
            if archive.tell() > limits.UPLOAD_BYTES:
                limit = f"{limits.UPLOAD_BYTES // limits.MEGABYTE:,} MB"
                advice = "Use fewer or smaller ones, or `venire load` on the server."
                raise InputError(Problem(f"its images pass the limit of {limit}. {advice}", ITEMS))

        table = pd.DataFrame(ItemFiles(ITEMS, save, **known).table(rows))
        for name, text in files.items():
            save(name, text)
    upload: dict[str, Any] = {f"{ITEMS}.parquet": to_parquet(table, ITEMS)}
    upload |= {"images.zip": archive} if zipped.namelist() else {}
    return [("file", file) for file in upload.items()]


def _rows(items: Any, notices: list[str]) -> Iterable[Mapping[str, Any]]:
    if any(kind.__module__.startswith("datasets.") for kind in type(items).__mro__):
        return hugging_face.from_object(items, ITEMS).items(notices)
    frame = plain_frame(items, ITEMS)
    return (dict(zip(frame.columns, row, strict=True)) for row in frame.itertuples(False, None))
