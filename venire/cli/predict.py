from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from venire.cli.console import encoding_option, open_output, out_option, refuse_overwriting, say
from venire.cli.installation import uses_study
from venire.problems import InputError
from venire.tables.writing import write_table

if TYPE_CHECKING:
    from venire.accounts.access import Access
    from venire.annotation.models import Study
    from venire.fitting.predictions import Calibration, Prediction


@click.command("predict")
@click.argument("study")
@click.option(
    "--add",
    "table",
    type=click.Path(dir_okay=False, path_type=Path),
    help="First add this table's items to the study, in no pool's queue.",
)
@click.option("--send", is_flag=True, help="Put doubtful items in the queue of the pool in doubt.")
@out_option
@encoding_option
@uses_study
def command(
    access: "Access", table: Path | None, send: bool, out: Path | None, encoding: str
) -> None:
    """Predict each pool's answers with the calibrated judge, as CSV."""
    from venire.fitting.pipeline import require_calibration, send_doubtful
    from venire.fitting.predictions import as_table, calibrate, predict
    from venire.fitting.scores import Status

    study = access.study
    require_calibration(study)
    refuse_overwriting(out, table)
    if table:
        _add_items(study, table, encoding)
    fits = calibrate(study)
    rows = predict(study, fits)
    sent = send_doubtful(study, rows) if send else 0
    written = as_table(rows)
    with open_output(out) as stream:
        stream.writelines(write_table(written.columns, written.rows(), "csv"))
    for fit in fits:
        say(_describe_fit(fit, rows))
    if send:
        say(f"Put in a pool's queue: {sent:,}.")
    if any(row.status == Status.PENDING for row in rows):
        judge = f"venire judge {study.name}"
        say(f"Pending items wait for the judge: `{judge}`, or import its judgments.")


def _add_items(study: "Study", path: Path, encoding: str) -> None:
    from venire.annotation.added_items import add_item
    from venire.annotation.images import BadImageError, digest_of
    from venire.spec.study.item_reading import read_items

    table = read_items(path, path.parent, encoding, None, study.spec.metadata_columns)
    if table.problems:
        raise InputError(table.problems)
    problems = []
    for item in table.items:
        try:
            for image in item.images:
                digest_of(image.path)  # refuses what is too large to read whole
            images = [image.path.read_bytes() for image in item.images]
            add_item(
                study,
                name=item.name,
                texts=item.texts,
                images=images,
                image_columns=[image.column for image in item.images],
                group=item.group,
                metadata=item.metadata,
            )
        except BadImageError as error:
            problems.append(table.problem(item, f"image {image.typed!r} {error}"))
        except InputError as error:
            problems.append(table.problem(item, str(error)))
    if problems:
        say("The other rows were added. Adding them again is harmless.")
        raise InputError(problems)


def _describe_fit(fit: "Calibration", rows: list["Prediction"]) -> str:
    question, pool = fit.target.name, fit.pool.name
    counts = Counter(row.status for row in rows if (row.question, row.pool) == (question, pool))
    if isinstance(fit.result, Exception):
        quality = str(fit.result)
    else:
        figures = fit.result.fit.figures
        quality = (
            f"cross-fitted MAE {figures.mae:.2f} on {figures.items:,} items"
            f" (the raw judge: {fit.raw_mae:.2f})"
        ) + ", which does not beat the control" * (not figures.beats_control)
    tally = ", ".join(f"{count:,} {status}" for status, count in sorted(counts.items()))
    return f"{question}, {pool}{' (simulated)' * fit.simulated}: {quality}; {tally}."
