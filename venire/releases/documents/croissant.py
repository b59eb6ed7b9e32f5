"""Croissant 1.0 metadata (mlcommons.org/croissant). It points at the Parquet copies."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

from venire.annotation.images import MEDIA_TYPES
from venire.releases.bundle import DATA, data_file
from venire.releases.checksums import digest_of
from venire.releases.documents.citation import authors_of, bibtex, title_of
from venire.releases.documents.contents import DATA_TABLES
from venire.releases.licences import LICENCES, licence_url
from venire.releases.manifest import Manifest, TableEntry

_TERMS = (
    *("citeAs", "column", "equivalentProperty", "extract", "field", "fileProperty", "fileObject"),
    *("fileSet", "format", "includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField"),
    *("path", "recordSet", "references", "regex", "repeated", "replace", "samplingRate"),
    *("separator", "source", "subField", "transform"),
)
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS},
}
DATA_TYPES = {
    "text": "sc:Text",
    "answer": "sc:Text",
    "number": "sc:Float",
    "integer": "sc:Integer",
    "boolean": "sc:Boolean",
}


def croissant(manifest: Manifest, folder: Path) -> str:
    tables = {name: entry for name, entry in manifest.data.items() if entry.rows}
    files = [_file(name, folder) for name in tables]
    for name, ending in (("images", ".webp"), ("photographs", ".jpg")):
        if any(folder.glob(pattern := f"{DATA}/images/*{ending}")):
            images = {"encodingFormat": MEDIA_TYPES[ending], "includes": pattern}
            files.append({"@type": "cr:FileSet", "@id": name, "name": name, **images})
    dataset = {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": manifest.study,
        "description": f"{title_of(manifest)}\n\n{manifest.note}".strip(),
        # It must have one. The server's own address would say whose the data are, so the last
        # resort is the data card, which lies beside this file.
        "url": manifest.url or "README.md",
        "version": f"{manifest.version}.0.0",
        "datePublished": manifest.released.isoformat(),
        "license": licence_url(manifest.licence) or LICENCES[manifest.licence],
        "creator": [{"@type": "sc:Person", "name": name} for name in authors_of(manifest)],
        "citeAs": bibtex(manifest),
        "distribution": files,
        "recordSet": [_record_set(name, entry) for name, entry in tables.items()],
    }
    return json.dumps(dataset, ensure_ascii=False, indent=1) + "\n"


def _file(table: str, folder: Path) -> dict[str, str]:
    path = data_file(table, "parquet")
    return {
        "@type": "cr:FileObject",
        "@id": f"{table}.parquet",
        "name": f"{table}.parquet",
        "contentUrl": path,
        "encodingFormat": "application/x-parquet",
        "sha256": digest_of(folder / path),
    }


def _record_set(table: str, entry: TableEntry) -> dict[str, Any]:
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{table}/{quote(column, safe='')}",
            "name": column,
            "dataType": DATA_TYPES[kind],
            "source": {"fileObject": {"@id": f"{table}.parquet"}, "extract": {"column": column}},
        }
        for column, kind in entry.columns.items()
    ]
    about = {"name": table, "description": DATA_TABLES[table]}
    return {"@type": "cr:RecordSet", "@id": table, **about, "field": fields}
