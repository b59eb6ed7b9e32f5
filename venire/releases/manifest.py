"""`manifest.json`: what a bundle is, and every setting that its figures depend on.

Every later Venire must read every earlier format. Within a format, keys may be added if they
have a default, and readers ignore keys that they do not know. Anything else takes a new number.
"""

import hashlib
import json
from datetime import date
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

import venire
from venire.problems import InputError, Problem

FORMAT = 1
MANIFEST = "manifest.json"
MAX_BYTES = 10_000_000

# An answer is a number on a numeric scale, and text on a scale of labels.
ColumnType = Literal["text", "answer", "number", "integer", "boolean"]
TableName = Annotated[str, Field(pattern=r"^[a-z_]{1,40}$")]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore")


class TableEntry(Part):
    rows: int
    columns: Annotated[dict[str, ColumnType], Field(min_length=1)]


class QuestionEntry(Part):
    text: str
    level: str | None = None
    """None for a question without figures of its own, such as free text."""
    values: list[float | str] | None = None
    labels: list[tuple[int | str, str]] = []


class AnalysisEntry(Part):
    questions: dict[str, QuestionEntry]
    pools: list[str]
    colours: dict[str, int] = {}
    by: list[str]
    compare: list[str] | None = None
    """Empty in a new release. One that lacks it compared every pair, however many pools it had."""
    resamples: int
    seed: int
    epsilon: float
    bar: float = 1
    recall: float = 0.9
    flagged: dict[str, float | str] = {}
    follow_ups: list[str] = []
    notices: list[str]
    attrition: list[str]


class Previous(Part):
    version: int
    fingerprint: str


class Manifest(Part):
    venire_release: Annotated[int, Field(ge=1)] = FORMAT
    study: str
    title: str
    version: int
    released: date
    licence: str
    authors: list[str]
    note: str
    url: str = ""
    """Where it is to be published, if its authors said."""
    simulated: bool
    """Whether any rating or judgment is."""
    previous: Previous | None
    item_changes: str
    made_with: dict[str, str]
    corrections: Annotated[int, Field(ge=0)]
    """How many entries `corrections.CORRECTIONS` had when the figures were computed."""
    analysis: AnalysisEntry
    data: dict[TableName, TableEntry]
    figures: dict[TableName, TableEntry]


def read_manifest(folder: Path) -> Manifest:
    with (folder / MANIFEST).open("rb") as stream:
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(Problem(f"is larger than {MAX_BYTES // 1_000_000} MB", MANIFEST))
    try:
        number = json.loads(content)["venire_release"]
    except (ValueError, RecursionError, LookupError, TypeError) as error:
        raise InputError(Problem("is not the manifest of a Venire release", MANIFEST)) from error
    if isinstance(number, int) and number > FORMAT:
        message = f"this release has format {number}, and this Venire reads up to {FORMAT}"
        raise InputError(Problem(f"{message}; upgrade Venire", MANIFEST))
    try:
        return Manifest.model_validate_json(content.decode("utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise InputError(
            Problem(fault["msg"], MANIFEST, ".".join(map(str, fault["loc"])))
            for fault in error.errors()
        ) from error


@cache
def software() -> dict[str, str]:
    """Returns the versions in use. `build` tells apart two checkouts of the same version."""
    package, digest = Path(venire.__file__).parent, hashlib.sha256()
    for path in sorted(package.rglob("*")):
        if path.suffix in (".py", ".html", ".css"):
            digest.update(path.read_bytes())
    versions = {
        name: version(name)
        for name in ("venire", "numpy", "scipy", "pandas", "django", "sacrebleu")
    }
    return versions | {"build": digest.hexdigest()[:16]}
