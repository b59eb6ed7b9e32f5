"""A study as a folder that `datasets.load_dataset` reads."""

import json
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import yaml

from venire.analytics.tables.items import ItemsTable
from venire.analytics.tables.judgments import JudgmentsTable
from venire.analytics.tables.norms import NormsTable
from venire.analytics.tables.ratings import RatingsTable
from venire.annotation.images import StoredImage, stored_by_column
from venire.annotation.models import Annotator, Study
from venire.judges.models import Judge
from venire.tables.writing.parquet import stream_parquet
from venire.tables.writing.pipe import Files

ITEMS_AT_ONCE = 32

_IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
_CONTENTS = {
    "ratings": "a row for each answer in the quota. Each `pool` is a population of its own.",
    "items": "what was shown, with its images. The other tables refer to its column `item`.",
    "judgments": "a row for each answer of a judge.",
    "norms": "published means, where the ratings behind them are not to be had.",
}


def dataset_files(study: Study) -> Files:
    """Yields each file's name and bytes. Empty tables are left out: `datasets` cannot load them."""
    tables = {
        "ratings": RatingsTable(study),
        "items": ItemsTable(study),
        "judgments": JudgmentsTable(study),
        "norms": NormsTable(study),
    }
    tables = {name: table for name, table in tables.items() if table.records().exists()}
    yield "README.md", [_readme(study, list(tables)).encode()]
    for name, table in tables.items():
        chunks = _items_parquet(table) if isinstance(table, ItemsTable) else table.write("parquet")
        yield f"{name}.parquet", chunks


def _readme(study: Study, tables: list[str]) -> str:
    configs = [
        {"config_name": name, "data_files": f"{name}.parquet", "default": name == tables[0]}
        for name in tables
    ]
    lines = [f"- `{name}`: {_CONTENTS[name]}" for name in tables]
    simulated = Annotator.objects.filter(pool__study=study, source=Annotator.Source.SIMULATED)
    if simulated.exists() or study.judges.filter(source=Judge.Source.SIMULATED).exists():
        lines.append("\n**Some rows are simulated.** The column `simulated` marks them.")
    header = yaml.safe_dump({"pretty_name": " ".join(study.title.split()), "configs": configs})
    usage = 'Exported from Venire. Load a table with `datasets.load_dataset(FOLDER, "items")`.'
    return "\n".join([f"---\n{header}---\n\n# {study.name}\n\n{usage}\n", *lines, ""])


def _items_parquet(table: ItemsTable) -> Iterator[bytes]:
    stored = table.study.items.values_list("images_json", flat=True)
    image_columns = sorted({c for images in stored.iterator() for c in stored_by_column(images)})
    texts = [column for column in table.columns if column not in ("image", *image_columns)]
    features = {name: {"_type": "Value", "dtype": "string"} for name in texts}
    features |= {name: {"_type": "Image"} for name in image_columns}
    schema = pa.schema(
        [(name, _IMAGE if name in image_columns else pa.string()) for name in features],
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )

    def records() -> Iterator[pa.RecordBatch]:
        rows = (dict(zip(table.columns, row, strict=True)) for row in table.rows())
        while some := list(islice(rows, ITEMS_AT_ONCE)):
            named = table.study.items.filter(name__in=[row["item"] for row in some])
            images = dict(named.values_list("name", "images_json"))
            for row in some:
                own = stored_by_column(images.get(str(row["item"]), ()))
                row.update({c: _image_cell(own[c]) if c in own else None for c in image_columns})
            yield pa.RecordBatch.from_pylist(some, schema)

    return stream_parquet(schema, records())


def _image_cell(image: StoredImage) -> dict[str, object]:
    ending, content = image.download()
    return {"bytes": content, "path": image.digest[:16] + ending}
