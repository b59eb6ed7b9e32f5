from pathlib import Path

import click

from venire.analytics.report import render_report
from venire.platform.cli.console import open_output, out_option
from venire.platform.cli.installation import uses_installation


@click.command("report")
@click.argument("study")
@click.option("--by", multiple=True, metavar="COLUMN", help="Slice by an item or rater column.")
@click.option("--resamples", type=click.IntRange(0, 20_000), default=1000, show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option(
    "--format",
    "report_format",
    type=click.Choice(["text", "csv", "json", "html"]),
    default="text",
    show_default=True,
)
@out_option
@uses_installation
def command(
    study: str, by: tuple[str, ...], resamples: int, seed: int, report_format: str, out: Path | None
) -> None:
    """Compare a study's pools and judges."""
    from venire.analytics.study_report import study_report
    from venire.platform.studies import find_study

    report = study_report(find_study(study), by=by, resamples=resamples, seed=seed)
    with open_output(out) as stream:
        stream.write(render_report(report, report_format).encode())
