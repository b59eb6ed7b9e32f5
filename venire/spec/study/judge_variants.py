"""Makes a judge of each cell of a grid, and names it."""

import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from venire.spec.study.judges import MAX_JUDGE_NAME, MAX_JUDGES, Grid, JudgeSpec

# What each key adds to the name of a grid's cell.
_LABELS: dict[str, Callable[[Any], str]] = {
    "model": str,
    "reasoning_effort": lambda effort: f"effort-{effort}",
    "persona": lambda pool: f"as-{pool or 'nobody'}",
    "demonstrations": lambda d: f"{d.count}-{d.choose}-{d.pool}" + f"-{d.seed}" * bool(d.seed),
    "notes": lambda n: f"{n.passages}-notes-{PurePosixPath(n.files[0]).stem}",
    "context": lambda columns: "-".join(["with", *(columns or ["nothing"])]),
    "template": lambda file: PurePosixPath(file).stem or "no-template",
    "images": lambda shown: "with-images" if shown else "text-only",
    "instructions": lambda sent: "with-instructions" if sent else "no-instructions",
    "language": lambda language: f"in-{language}",
    "reading": str,
    "criteria": str,
    "reversed": lambda is_reversed: "reversed" if is_reversed else "not-reversed",
    "rewording": lambda number: f"reworded-{number}",
    "repeated": lambda is_repeated: "repeated" if is_repeated else "not-repeated",
}


def _cells(judge: JudgeSpec) -> Iterator[JudgeSpec]:
    """Yields the judge, and then the variants that its grids make."""
    plain = judge.model_copy(update={"grid": [], "robustness": None})
    yield plain
    seen: list[dict[str, Any]] = [{}]
    for grid in _grids(judge):
        choices = [[(key, v) for v in (getattr(judge, key), *values)] for key, values in grid]
        for cell in itertools.product(*choices):
            changes = {key: value for key, value in cell if value != getattr(judge, key)}
            if judge.instructions is None and changes.get("instructions"):
                del changes["instructions"]  # left out, it is true
            if changes not in seen:
                seen.append(changes)
                yield plain.model_copy(update=changes | _name_and_baseline(judge, changes))


def _grids(judge: JudgeSpec) -> list[Grid]:
    """Returns the judge's grids, and those that `robustness` stands for."""
    if (texts := judge.robustness) is None:
        return judge.grid
    rewordings = [
        {name: text for name, text in zip(texts, row, strict=True) if text}
        for row in itertools.zip_longest(*texts.values())
    ]
    more = Grid(reversed=[not judge.reversed]), Grid(rewording=rewordings), Grid(repeated=[True])
    return [*judge.grid, *more]


def _name_and_baseline(judge: JudgeSpec, changes: dict[str, Any]) -> dict[str, str]:
    """Names a variant and its baseline, which is the plain judge of the same model."""
    identity = {"name": _name_of_cell(judge, changes), "baseline": judge.name}
    if "model" in changes:
        identity["origin"] = ""
        if len(changes) > 1:
            identity["baseline"] = _name_of_cell(judge, {"model": changes["model"]})
    return identity


def _name_of_cell(judge: JudgeSpec, changes: dict[str, Any]) -> str:
    if "rewording" in changes:
        rewordings = [each for grid in _grids(judge) for each in grid.rewording]
        changes = changes | {"rewording": rewordings.index(changes["rewording"]) + 1}
    labels = [_LABELS[key](value) for key, value in changes.items()]
    return re.sub(r"[^\w.-]+", "-", ".".join([judge.name, *labels]))[:MAX_JUDGE_NAME]


def _expand_grids(judges: list[JudgeSpec]) -> list[JudgeSpec]:
    cells: dict[str, JudgeSpec] = {}
    for judge in judges:
        for cell in _cells(judge):
            twin = cells.setdefault(cell.name.casefold(), cell)
            if twin is not cell and (cell.baseline or twin.baseline):
                raise ValueError(
                    f"two judges would be named {cell.name!r}; take one out of the grid and give"
                    " it an entry of its own"
                )
            if len(cells) > MAX_JUDGES:
                raise ValueError(f"the grids make more than {MAX_JUDGES} judges")
    return list(cells.values())


# Once read, every cell of a grid is a judge like any other.
Judges = Annotated[list[JudgeSpec], Field(max_length=MAX_JUDGES), AfterValidator(_expand_grids)]
