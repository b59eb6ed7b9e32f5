from pathlib import Path

import click

from venire.platform.cli.console import say
from venire.platform.cli.installation import uses_installation
from venire.platform.cli.progress import showing_progress


@click.command("load")
@click.argument("study_file", metavar="STUDY.yaml", type=click.Path(path_type=Path))
@uses_installation
def command(study_file: Path) -> None:
    """Create or update a study, and open it to annotators."""
    from venire.platform.use_cases.studies import load_study

    with showing_progress() as show:
        loaded = load_study(study_file, show)
    study, spec = loaded.study, loaded.study.spec
    for notice in loaded.notices:
        say(f"Note: {notice}")
    changes = (
        f" ({loaded.items_added:,} added, {len(loaded.changed_item_ids):,} changed,"
        f" {loaded.items_removed:,} removed)"
    )
    say(
        f"{'Created' if loaded.created else 'Updated'} {study.name}."
        f" Items: {study.item_count:,}{'' if loaded.created else changes}."
        f" Questions: {len(spec.questions)}. Pools: {len(spec.pools)}. Judges: {len(spec.judges)}."
    )
    say(f"Next: `venire serve`, and `venire links {study.name}` for the entry links.")
