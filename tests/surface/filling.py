"""Puts rows into every table. Nobody gave these answers, and no secret here is a real one."""

import shutil
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from django.contrib.admin.models import ADDITION, LogEntry
from django.contrib.auth.models import Group, Permission, User
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from tests.support import writing
from tests.support.model_server import completion, running_model_server
from tests.support.rating import join, submit
from tests.support.releases import few_resamples, fill
from tests.support.studies import write_study
from venire.accounts.access import Access, find_access
from venire.accounts.credentials import get_or_create_owner, issue_token
from venire.accounts.models import SignInAttempt, Submission
from venire.analytics.snapshots import take_snapshot
from venire.annotation.assignment import NoItem, next_assignment
from venire.annotation.models import Annotator, Pool, Study
from venire.annotation.people import onboarding
from venire.annotation.people.annotators import exclude
from venire.annotation.people.erasure import erase
from venire.annotation.people.outcomes import finish
from venire.annotation.people.panels import Arrival, invite, join_from_panel
from venire.annotation.ratings import skip_item
from venire.extra_ratings.services import order_extra_ratings
from venire.imports.judgments import import_judgments
from venire.imports.norms import stage_norms
from venire.imports.rows import store_table
from venire.jobs.queue import run_waiting_jobs
from venire.judges.models import Judge
from venire.judges.runner import run_judge
from venire.judges.services import start_run
from venire.platform.operations.metrics import record_backup_time
from venire.platform.operations.models import Heartbeat
from venire.releases import services as releases
from venire.releases.making import make_release
from venire.studies.loading.services import load_study
from venire.studies.uploads.services import receive_upload
from venire.taxonomy.proposing import propose_categories
from venire.teams.services import invite_member

AWKWARD = '=1+1 "made up"\nسلام 好 🥮'


def fill_installation(folder: Path):
    """Writes the study files into `folder`. Returns an API token."""
    taste = load_study(write_study(folder / "taste", items=6, images=True)).study
    everything = _load_everything(folder / "everything")
    for study in (taste, everything):
        study.memberships.get_or_create(user=get_or_create_owner(), role="owner")
    access = find_access("taste", get_or_create_owner())

    fill(taste, simulated=True)
    _rate(everything)
    _judge(everything)
    Annotator.objects.update(source=Annotator.Source.SIMULATED)
    Judge.objects.exclude(name="scripted").update(source=Judge.Source.SIMULATED)
    with few_resamples():
        details = releases.release_details(access, licence="CC0-1.0", note="Made for tests.")
        make_release(access, details)
    propose_categories(everything, "why")
    _write_an_item(taste)
    invite_member(access, "viewer")
    receive_upload(access, [SimpleUploadedFile("items.csv", b"item,prompt\nnew,Hello\n")])
    releases.start_verifying(access, 1)
    run_waiting_jobs()
    releases.start_verifying(access, 1)  # still waiting when Venire is upgraded
    take_snapshot(taste)
    _fill_the_rest()
    with patch("secrets.token_hex", lambda size: "0" * 2 * size):
        return issue_token(get_or_create_owner(), name="example")


def _load_everything(folder):
    rows = [
        {"item": f"i{n}", "prompt": f"Prompt {n}", "response": "One", "response_b": "Two"}
        | {"system": "a", "system_b": "b", "shelf": "1.10"}
        for n in range(7)
    ]
    path = write_study(folder, items=rows, images=True)
    return load_study(Path(shutil.copy(Path(__file__).with_name("everything.yaml"), path))).study


def _rate(study):
    us, _, invited = study.pools_in_order()
    arrivals = [Arrival(f"example-{n}", {"STUDY_ID": "example"}) for n in range(3)]
    people = [join_from_panel(us, "prolific", arrival) for arrival in arrivals]
    people += [join(study, "cn"), join(study, "cn"), *invite(invited, ["Example"])]
    for number, person in enumerate(people):
        onboarding.give_consent(person, "1")
        onboarding.record_answers(person, onboarding.Step.SCREENING, {"adult": "yes"})
        onboarding.record_answers(person, onboarding.Step.QUESTIONNAIRE, {"age": "old"})
        if number == 2:
            skip_item(annotator=person, assignment=next_assignment(person), problem=AWKWARD)
        _rate_all(person, number)
    order_extra_ratings(Access.of_command_line(study), question="appeal", items=1, ratings=2)
    finish(people[0], "complete")
    exclude(people[2], reason="An example.")
    erase(people[5])
    submit(late := join(study, "cn"), given := next_assignment(late), **_answers(1))
    submit(late, given, **_answers(2))  # a revision
    norm = {"item": "i0", "pool": "NA", "question": "appeal", "mean": 2.5, "sd": 0.75, "n": 40}
    store_table(stage_norms, study, pd.DataFrame([norm]), "norms.csv")


def _rate_all(person, number):
    while not isinstance(given := next_assignment(person), NoItem):
        submit(person, given, **_answers(int(given.item.name[1]) + number // 2))


def _answers(n):
    return {
        **{"appeal": 1 + n % 5, "kind": ("food", "007")[n % 2], "kind.confidence": 3},
        **{"better.clarity": "ab"[n % 2], **({} if n % 2 else {"why": f"{AWKWARD} {n}"})},
    }


def _judge(study):
    rows = [(f"i{n}", "imported", "appeal", 1.5 + n / 2) for n in range(6)]
    judged = pd.DataFrame(rows, columns=["item", "judge", "question", "value"])
    import_judgments(study, judged.assign(simulated=True), "judgments.csv")
    with running_model_server() as server:
        server.answer = lambda body: completion("A scripted reply.\nAnswer: 2", usage=(9, 4))
        variables = {"OPENAI_BASE_URL": server.url, "VENIRE_PROVIDER_OPENAI_RPM": "60000"}
        with patch.dict("os.environ", variables):
            start_run(judge := study.judges.get(name="scripted"))
            run_judge(judge.pk)


def _write_an_item(study):
    draft = writing.write(writing.writer(study, "cn"))
    for _ in range(2):
        writing.confirm(reviewer := writing.writer(study, "cn"), draft)
    writing.translate_draft(reviewer, draft, draft.revision, "en", writing.IN_ENGLISH)


def _fill_the_rest():
    group, permission = Group.objects.create(name="example"), Permission.objects.first()
    group.permissions.add(permission)
    user = User.objects.exclude(is_superuser=True).first()
    user.groups.add(group)
    user.user_permissions.add(permission)
    LogEntry.objects.log_actions(get_or_create_owner().pk, Group.objects.all(), ADDITION)
    Session.objects.create(pk="example", expire_date=timezone.now() + timedelta(days=1))
    SignInAttempt.objects.create(name="example", address="example")
    Submission.objects.create(user=user, digest="example", location="/")
    Study.objects.first().outdated_translations.create(place="title", language="ko")
    Heartbeat.objects.create(worker="1@example")
    record_backup_time()
    User.objects.update(password="!")
    for pk in Annotator.objects.values_list("pk", flat=True):
        Annotator.objects.filter(pk=pk).update(secret=f"example-secret-{pk}")
    for pk in Pool.objects.values_list("pk", flat=True):
        Pool.objects.filter(pk=pk).update(entry_key=f"example-entry-{pk}")
