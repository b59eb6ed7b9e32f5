"""`venire report`: the report that `venire analyze` makes, for a stored study."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from venire.cli.analyze import write_report
from venire.cli.console import out_option
from venire.cli.installation import uses_study
from venire.cli.options import report_options

if TYPE_CHECKING:
    from venire.accounts.access import Access


@click.command("report")
@click.argument("study")
@report_options
@click.option("--with-excluded", is_flag=True, help="Count the excluded annotators too.")
@out_option
@uses_study
def command(
    access: "Access", report_format: str, table: str, full: bool, out: Path | None, **analysis: Any
) -> None:
    """Say which judge to use for each pool, and compare the pools."""
    from venire.analytics.study_report import study_report

    write_report(study_report(access.study, **analysis), report_format, table, out, full=full)
    access.record("exported the report", report_format)
