"""Loading a study, and finding it, its pools and their links."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from django.db.models import Q

from venire.annotation.loading import Loaded, loading_study
from venire.annotation.models import Annotator, Pool, Study
from venire.annotation.pages.identity import personal_path
from venire.annotation.states import open_study, pilot_study
from venire.annotation.writing.accepting import offer_to_new_pools
from venire.judges.calibrated import calibration_notices
from venire.judges.ensembles import ensemble_notices
from venire.judges.versions import store_judges
from venire.platform.accounts.access import Access
from venire.platform.home import public_url
from venire.platform.models import Membership
from venire.spec.problems import InputError, Problem
from venire.spec.progress import Progress
from venire.spec.study import StudyFile, read_study_file


def load_study(path: Path, progress: Progress = lambda *_: None) -> Loaded:
    """Creates or updates a study from its study file, and opens it. A pilot stays a pilot."""
    with storing_study(read_study_file(path), progress) as loaded:
        study = loaded.study
        if study.state in (Study.State.PAUSED, Study.State.CLOSED):
            loaded.notices.append(f"The study was {study.state}, and is open again.")
        if study.pilot_items:
            pilot_study(study, study.pilot_items)
        else:
            open_study(study)
        Access.of_command_line(study).record("loaded the study file", path.name)
    return loaded


@contextmanager
def storing_study(
    file: StudyFile, progress: Progress = lambda *_: None, *, is_trial: bool = False
) -> Iterator[Loaded]:
    """The caller's block runs in the same transaction."""
    file = replace(file, problems=[*file.problems, *_members_left_without_pool(file)])
    with loading_study(file, progress, is_trial=is_trial) as loaded:
        store_judges(loaded, file.judge_files)
        offer_to_new_pools(loaded.study)
        loaded.notices += [*ensemble_notices(loaded.study), *calibration_notices(loaded.study)]
        yield loaded


def _members_left_without_pool(file: StudyFile) -> Iterator[Problem]:
    if file.spec:
        regional = Membership.objects.filter(study__name=file.spec.name, pool__isnull=False)
        for member in regional.exclude(pool__name__in=[pool.name for pool in file.spec.pools]):
            yield file.document.problem(
                ("pools",),
                f"pool {member.pool} cannot be removed or renamed while {member.user} belongs to"
                " it. Give them another role first",
            )


def find_study(name: str) -> Study:
    if study := Study.objects.filter(name=name).first():
        return study
    names = ", ".join(Study.objects.order_by("name").values_list("name", flat=True))
    others = f"The studies here: {names}." if names else "Load one with `venire load STUDY.yaml`."
    raise InputError(f"There is no study {name!r}. {others}")


def entry_link(pool: Pool) -> str:
    return public_url() + pool.entry_path


def personal_link(annotator: Annotator) -> str:
    return public_url() + personal_path(annotator)


def find_pool(study: Study, name: str) -> Pool:
    if pool := study.pools.filter(name=name).first():
        return pool
    names = ", ".join(pool.name for pool in study.spec.pools)
    raise InputError(f"Study {study.name!r} has no pool {name!r}. It has: {names}.")


def find_annotator(pool: Pool, rater: str) -> Annotator:
    if annotator := pool.annotators.filter(
        Q(pseudonym=rater) | Q(identity__panel_id=rater)
    ).first():
        return annotator
    raise InputError(f"Pool {pool.name!r} has no annotator {rater!r}. The raters table lists them.")
