"""Cases as a file: an item table with a row for each response."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from venire.annotation.images import BadImageError
from venire.judges.folders import ImageFile, write_csv
from venire.perception.cases import RANKS, TEST, TRAIN, Case, groups_by_image
from venire.problems import InputError, Problem, explaining_write_errors
from venire.spec.study.item_reading import read_items
from venire.spec.study.items import ItemSpec, ItemTable
from venire.spec.text import translate

FILE, REJECTED_FILE = "cases.csv", "rejected.csv"
COLUMNS = "item group image prompt response case variant rank kind edit made_by split".split()  # noqa: SIM905
MAX_CHARACTERS = 2000


@contextmanager
def new_folder(folder: Path) -> Iterator[None]:
    """Makes a folder for cases, and refuses one that holds more than a failed run's rejections."""
    with explaining_write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if any(path.name != REJECTED_FILE for path in folder.iterdir()):
            raise InputError(Problem("has files in it. Name a new folder.", str(folder)))
        yield


def write_cases(cases: Sequence[Case], folder: Path) -> None:
    """Writes the table of cases into the folder, which must hold their images already."""
    rows = [
        (
            f"{case.name}.{variant}",
            case.group,
            case.image.path.relative_to(folder).as_posix(),
            case.prompt,
            case.responses[variant],
            case.name,
            variant,
            rank,
            case.kind,
            str(case.edit) if rank > 1 else "",
            case.made_by,
            case.split,
        )
        for case in cases
        for variant, rank in RANKS.items()
    ]
    write_csv(folder / FILE, COLUMNS, rows)


def read_responses(path: Path, encoding: str) -> tuple[ItemTable, dict[Path, ImageFile]]:
    """Reads an item table in which every item has one sound image and one response."""
    table = read_items(path, path.parent, encoding)
    if table.problems:
        raise InputError(table.problems)
    images: dict[Path, ImageFile] = {}
    problems = [
        table.problem(item, fault) for item in table.items for fault in _faults(item, images)
    ]
    if problems:
        raise InputError(problems)
    return table, images


def text_of(item: ItemSpec, part: str) -> str:
    return translate(item.texts[part], "en") if part in item.texts else ""


def read_cases(path: Path, split: str | None = None, encoding: str = "") -> list[Case]:
    """Reads and checks the cases of a table, or of the folder that holds it."""
    table, images = read_responses(path / FILE if path.is_dir() else path, encoding)
    rows_by_case: dict[str, list[ItemSpec]] = {}
    for item in table.items:
        item.metadata = {column.lower(): cell for column, cell in item.metadata.items()}
        rows_by_case.setdefault(item.metadata.get("case", ""), []).append(item)
    if list(rows_by_case) == [""]:
        message = "has no column 'case'. Make cases with `venire cases`."
        raise InputError(Problem(message, table.file))
    problems = [
        table.problem(row, fault)
        for name, rows in rows_by_case.items()
        for row, fault in _faults_of_case(name, rows)
    ]
    if problems:
        raise InputError(problems)
    cases = [_case(name, rows, images) for name, rows in rows_by_case.items()]
    groups = groups_by_image([case.image for case in cases], [case.group for case in cases])
    cases = [replace(case, group=group) for case, group in zip(cases, groups, strict=True)]
    first_of_group: dict[str, Case] = {}
    for case in cases:
        row = rows_by_case[case.name][0]
        if (first := first_of_group.setdefault(case.group, case)).split != case.split:
            fault = f"shares its image or group with {first.name!r}, which is in the other split"
            problems.append(table.problem(row, f"case {case.name!r} {fault}"))
        if fault := case.edit.fault:
            problems.append(table.problem(row, f"the edit of case {case.name!r} {fault}"))
    if not (chosen := [case for case in cases if split in (None, case.split)]):
        problems.append(Problem(f"has no case whose split is {split!r}", table.file))
    if problems:
        raise InputError(problems)
    return chosen


def _faults(item: ItemSpec, images: dict[Path, ImageFile]) -> Iterator[str]:
    """Yields what is wrong with an item, and adds its image to `images` if that is sound."""
    if "response" not in item.texts or "response_b" in item.texts:
        yield "the item needs one response, in the column 'response'"
    if "messages" in item.texts:
        yield "the item has a conversation, and a case has only a prompt and a response"
    for part in ("prompt", "response"):
        if len(text_of(item, part)) > MAX_CHARACTERS:
            yield f"the {part} is longer than {MAX_CHARACTERS:,} characters"
    if len(item.images) != 1:
        yield "the item needs one image, in the column 'image'"
    elif (image := item.images[0]).path not in images:
        try:
            images[image.path] = ImageFile.checked(image.path)
        except BadImageError as error:
            yield f"image {image.typed!r} {error}"


def _faults_of_case(name: str, rows: Sequence[ItemSpec]) -> Iterator[tuple[ItemSpec, str]]:
    first = rows[0]
    if not name:
        yield first, "the row names no case"
    elif sorted(row.metadata.get("variant", "") for row in rows) != sorted(RANKS):
        yield first, f"case {name!r} needs one row for each variant: {', '.join(RANKS)}"
    elif not first.metadata.get("kind"):
        yield first, f"case {name!r} needs a kind, such as colour"
    elif first.metadata.get("split") not in (TRAIN, TEST):
        yield first, f"the split of case {name!r} must be {TRAIN} or {TEST}"
    else:
        for row in rows:
            rank = str(RANKS[variant := row.metadata["variant"]])
            if row.metadata.get("rank", rank).removesuffix(".0") != rank:
                yield row, f"a response that is {variant} has the rank {rank}"
            if _shared(row) != _shared(first):
                shared = "image, group, prompt, kind or split"
                yield row, f"the rows of case {name!r} differ in {shared}"


def _shared(row: ItemSpec) -> tuple[object, ...]:
    kind, split = row.metadata.get("kind"), row.metadata.get("split")
    return row.images[0].path, row.group, text_of(row, "prompt"), kind, split


def _case(name: str, rows: Sequence[ItemSpec], images: dict[Path, ImageFile]) -> Case:
    first = rows[0]
    return Case(
        name,
        first.group or name,
        images[first.images[0].path],
        text_of(first, "prompt"),
        {row.metadata["variant"]: text_of(row, "response") for row in rows},
        first.metadata["kind"],
        first.metadata.get("made_by", ""),
        first.metadata["split"],
    )
