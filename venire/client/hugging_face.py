"""Reads a Hugging Face data set as rows of items, with its labels by name and its images whole."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from venire.client.item_files import SEVERAL_IMAGES, column_for, image_columns
from venire.problems import InputError, Problem
from venire.spec.paths import file_inside
from venire.tables.messages import quote, quote_all

BATCH_ROWS = 32  # each may hold images
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?<!\.parquet)")
SHARD_NUMBER = re.compile(r"(^|[-_/])\d+(-of-\d+(-[0-9a-f]+)?)?$")


@dataclass
class DataSet:
    """One split of a data set. Its rows can be read once."""

    name: str
    batches: Iterable[pa.RecordBatch | pa.Table]
    read_file: Callable[[str], bytes]
    """Reads an image that the data set names by its path alone."""
    features: Mapping[str, Any] | None = None
    """As `datasets` writes them in JSON. By default they are those that the batches state."""

    def items(
        self,
        notices: list[str],
        columns: Mapping[str, str] = {},
        drop: Collection[str] = (),
        limit: int | None = None,
    ) -> Iterator[dict[str, Any]]:
        """Yields the rows under an item table's names. `columns` maps those to the data set's."""
        batches = iter(self.batches)
        if (first := next(batches, None)) is None:
            return
        features = self.features or _stated_features(first.schema)
        names = self._names(first.schema.names, features, columns, drop, notices)
        if not (has_ids := column_for("item", names)):
            notices.append("It has no column of ids, so the items are numbered by row, from 0.")
        rows = (row for batch in chain([first], batches) for row in self._rows(batch, first))
        for index, row in enumerate(islice(rows, limit)):
            try:
                item = {
                    new: self._decode(row[old], features.get(old)) for new, old in names.items()
                }
            except (OSError, ValueError) as error:
                raise InputError(Problem(str(error), self.name, f"row {index + 1}")) from None
            yield item if has_ids else {"item": index} | item

    def _rows(self, batch: pa.RecordBatch, first: pa.RecordBatch) -> list[dict[str, Any]]:
        labels = [_stated_features(each.schema) for each in (batch, first)]
        if set(batch.schema.names) != set(first.schema.names) or labels[0] != labels[1]:
            raise InputError(Problem("its files differ in their columns or features.", self.name))
        return list(batch.to_pylist())

    def _names(
        self,
        own: Sequence[str],
        features: Mapping[str, Any],
        columns: Mapping[str, str],
        drop: Collection[str],
        notices: list[str],
    ) -> dict[str, str]:
        """Maps each column of the item table to the data set's column that fills it."""
        if unknown := [name for name in (*columns.values(), *drop) if name not in own]:
            message = f"has no column {quote_all(unknown)}. It has {quote_all(own, 40)}."
            raise InputError(Problem(message, self.name))
        kept = [name for name in own if name not in (*drop, *columns.values())]
        if taken := [name for name in kept if name in columns]:
            message = f"has a column {quote(taken[0])} of its own. Rename that too, or drop it."
            raise InputError(Problem(message, self.name))
        names = {**columns, **{name: name for name in kept}}
        pictures = [name for name in kept if _is_image(features.get(name))]
        is_named = any(_is_image(features.get(names[name])) for name in image_columns(names))
        if len(pictures) == 1 and not is_named and not {"image", SEVERAL_IMAGES} & {*names}:
            is_one = _kind(features[pictures[0]]) == "Image"
            names["image" if is_one else SEVERAL_IMAGES] = names.pop(pictures[0])
            notices.append(f"The column {quote(pictures[0])} holds the images.")
        return names

    def _decode(self, cell: Any, feature: Any) -> Any:
        if cell is None or not feature:
            return cell
        kind, inner = _kind(feature), _element(feature)
        if inner and isinstance(cell, dict):  # older versions store a list of dicts as lists
            return {key: self._decode(part, [inner.get(key)]) for key, part in cell.items()}
        if inner:
            return [self._decode(part, inner) for part in cell]
        if kind == "ClassLabel":  # -1 stands for a label that is withheld
            names = feature["names"]
            return None if cell == -1 else names[cell] if 0 <= cell < len(names) else cell
        if kind == "Json":
            return json.loads(cell)
        if kind == "Image" and not cell["bytes"] and cell["path"]:
            return cell | {"bytes": self.read_file(cell["path"])}
        if not kind and isinstance(cell, dict):
            return {key: self._decode(part, feature.get(key)) for key, part in cell.items()}
        return cell


def _kind(feature: Any) -> str:
    kind = feature.get("_type") if isinstance(feature, dict) else None
    return kind if isinstance(kind, str) else ""


def _element(feature: Any) -> Any:
    """Returns the feature of a list's elements, or None if this is no list."""
    if isinstance(feature, list):
        return feature[0]
    return feature.get("feature") if _kind(feature) else None


def _is_image(feature: Any) -> bool:
    return "Image" in (_kind(feature), _kind(_element(feature)))


def _stated_features(schema: pa.Schema) -> dict[str, Any]:
    stated = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    return dict(stated.get("info", {}).get("features") or {})


def from_object(dataset: Any, name: str) -> DataSet:
    """Takes a `Dataset` or an `IterableDataset` of the `datasets` library."""
    from datasets.utils.file_utils import xopen

    def read_file(path: str) -> bytes:
        with xopen(path, "rb") as stream:
            return bytes(stream.read())

    if isinstance(dataset, dict):
        message = f"has the splits {quote_all(dataset)}. Give one of them."
        raise InputError(Problem(message, name))
    batches = dataset.with_format("arrow").iter(BATCH_ROWS)
    return DataSet(name, batches, read_file, dataset.features and dataset.features.to_dict())


def open_data_set(sources: Sequence[str], config: str, split: str) -> tuple[DataSet, Path]:
    """Opens Parquet files, a folder or a name on the hub. Its paths lie in the folder returned."""
    paths, name = [Path(source) for source in sources], sources[0]
    if len(paths) == 1 and not paths[0].exists() and HUB_NAME.fullmatch(name):
        return _through_datasets(name, config, split), Path()
    if len(paths) == 1 and paths[0].is_dir():
        folder = paths[0]
        if not (parts := _saved_parts(folder) or _parquet_parts(folder)):
            return _through_datasets(str(folder.resolve()), config, split), folder
        paths = parts[_choose(name, parts, config, split)]
    elif config or split:
        raise InputError("--config and --split choose from a folder or the hub, not from files.")
    else:
        folder = paths[0].parent

    def read_file(path: str) -> bytes:
        try:
            return file_inside(folder, path).read_bytes()
        except ValueError:
            raise ValueError(
                f"the image {quote(path)} is neither in the data set nor in its folder. Write the"
                " data set with save_to_disk, which takes the images in."
            ) from None

    return DataSet(name, chain.from_iterable(map(_batches, paths)), read_file), folder


def _saved_parts(folder: Path) -> dict[str, list[Path]]:
    """Lists the files of each split in a folder that `save_to_disk` wrote."""
    parts = {}
    for state in [*folder.glob("state.json"), *sorted(folder.glob("*/state.json"))]:
        try:
            names = [file["filename"] for file in json.loads(state.read_bytes())["_data_files"]]
            files = [file_inside(state.parent, name) for name in names]
        except (OSError, ValueError, LookupError, TypeError):
            message = "is damaged, or names a file that is missing. Save the data set again."
            raise InputError(Problem(message, str(state))) from None
        parts[state.parent.name] = files
    return parts


def _parquet_parts(folder: Path) -> dict[str, list[Path]]:
    """Groups Parquet files by their paths less their numbers, as in `data/train`."""
    parts: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*.parquet"), key=lambda path: (len(path.name), path)):
        name = path.relative_to(folder).with_suffix("").as_posix()
        parts.setdefault(SHARD_NUMBER.sub("", name), []).append(path)
    return parts


def _choose(source: str, parts: Collection[str], config: str, split: str) -> str:
    """Picks the one part that fits. Splits are never joined, since their ids may repeat."""
    wanted = {config, split} - {""}
    if len(found := [part for part in parts if wanted <= {*part.split("/")}]) == 1:
        return found[0]
    cause = "has several parts" if found else f"has no part {quote_all(sorted(wanted))}"
    advice = f"Choose from {quote_all(sorted(found or parts), 40)} with --split or --config."
    raise InputError(Problem(f"{cause}. {advice}", source))


def _batches(path: Path) -> Iterator[pa.RecordBatch]:
    try:
        with path.open("rb") as stream:
            is_parquet = stream.read(4) == b"PAR1"
            stream.seek(0)
            if is_parquet:
                batches = pq.ParquetFile(stream).iter_batches(BATCH_ROWS)
            else:
                batches = pa.ipc.open_stream(stream)
            for batch in batches:
                _stated_features(batch.schema)
                yield from (batch.slice(at, BATCH_ROWS) for at in range(0, len(batch), BATCH_ROWS))
    except (OSError, ValueError, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or is not Parquet or Arrow"
        raise InputError(Problem(f"cannot be read: {cause}.", str(path))) from None


def _through_datasets(source: str, config: str, split: str) -> DataSet:
    """Streams a data set, so that no more of it is fetched than is used."""
    what = "is no folder of Parquet or Arrow files here"
    try:
        import datasets
    except ImportError:
        advice = "For the hub and for other folders, run: pip install 'venire[datasets]'"
        raise InputError(Problem(f"{what}. {advice}", source)) from None

    def failure(error: Exception) -> InputError:
        return InputError(Problem(f"{what}, and `datasets` cannot read it: {error}", source))

    def guarded(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        try:
            yield from batches
        except Exception as error:
            raise failure(error) from error

    try:
        splits = datasets.load_dataset(source, config or None, streaming=True)
    except Exception as error:  # the library, the hub and each file format have their own
        raise failure(error) from error
    data_set = from_object(splits[_choose(source, list(map(str, splits)), "", split)], source)
    data_set.batches = guarded(data_set.batches)
    return data_set
