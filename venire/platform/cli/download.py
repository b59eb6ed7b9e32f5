from pathlib import Path

import click

from venire.platform.cli.console import open_output
from venire.platform.cli.installation import uses_installation


@click.command("download")
@click.argument("study")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The zip to write.",
)
@uses_installation
def command(study: str, out: Path) -> None:
    """Write the study file, the item table and the images, as a zip."""
    from venire.annotation.loading.stored import study_zip
    from venire.platform.accounts.access import Access
    from venire.platform.use_cases.studies import find_study

    found = find_study(study)
    with open_output(out) as stream:
        stream.writelines(study_zip(found))
    Access.of_command_line(found).record("downloaded the study")
