"""A study with something behind every route, and hostile text wherever a person can type."""

import re
from dataclasses import dataclass

import pandas as pd
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import URLResolver, get_resolver

from tests.support import team, writing
from tests.support.fitted import add_stored_fit
from tests.support.rating import submit
from tests.support.studies import PROLIFIC
from venire.accounts.access import find_access
from venire.accounts.credentials import issue_token
from venire.analytics.snapshots import take_snapshot
from venire.annotation.assignment import NoItem, next_assignment
from venire.annotation.models import Study
from venire.annotation.people.annotators import exclude
from venire.annotation.people.panels import Arrival, join_from_panel
from venire.annotation.ratings import skip_item
from venire.imports.judgments import import_judgments
from venire.imports.services import start_import
from venire.jobs.queue import run_waiting_jobs
from venire.releases import services as releases
from venire.studies.uploads.services import pending_upload, receive_upload
from venire.taxonomy.proposing import propose_categories
from venire.teams.services import invite_member

HOSTILE = "=1+1 \"'><script>alert(1)</script>{{ 7|add:7 }}"
MARKUP, NORM = "<script>alert(1)</script>", "i0,us,appeal,2.5,1,20,x"
QUESTIONS = [
    {"name": "appeal", "type": "likert", "text": HOSTILE, "labels": [HOSTILE, "Very"]},
    {"name": "kind", "type": "choice", "text": "Kind?", "options": [HOSTILE, "other"]},
    {"name": "why", "type": "text", "text": "Why?"},
]


@dataclass
class FullStudy:
    study: Study
    arguments: dict
    """A real value for each argument of a route."""

    def path(self, route):
        return re.sub(r"<(?:\w+:)?(\w+)>", lambda match: str(self.arguments[match[1]]), route)


def routes(resolver=None, prefix="/", namespace=""):
    """Each route's name and pattern."""
    for entry in (resolver or get_resolver()).url_patterns:
        route = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from routes(entry, route, f"{entry.namespace}:" if entry.namespace else namespace)
        else:
            yield namespace + (entry.name or route), route


def full_study(load):
    rows = [
        {"item": f"i{n}", "prompt": HOSTILE, "response": f"{HOSTILE} {n}", "reference": HOSTILE}
        | {
            "system": HOSTILE,
            "task": "translation",
            "language": "en",
            "side": HOSTILE * (n % 2) or "x",
        }
        for n in range(6)
    ]
    pools = [
        {"name": name, "language": language, "ratings_per_item": 4, "panel": PROLIFIC}
        for name, language in (("us", "en"), ("cn", "zh-Hans"))
    ]
    study = load(
        title=HOSTILE,
        instructions=HOSTILE,
        items=rows,
        images=True,
        questions=QUESTIONS,
        pools=pools,
        judges=[{"name": "a-model", "model": "openai/m"}],
    )
    for pool in study.pools.all():
        for number in range(3):
            _rate_everything(pool, number)
    exclude(study.pools.get(name="cn").annotators.last(), reason=f"{HOSTILE} panel-id-cn-2")
    judged = [(row["item"], "secret-judge", "appeal", 1.0 + n % 5) for n, row in enumerate(rows)]
    import_judgments(
        study, pd.DataFrame(judged, columns=["item", "judge", "question", "value"]), ""
    )

    owner = team.join(study, "owner")
    access = find_access(study.name, owner)
    invitation, link = invite_member(access, "viewer", note=HOSTILE)
    issue_token(owner, name=HOSTILE)
    table = SimpleUploadedFile("items.csv", b"item,prompt\n<script>alert(1)</script>,Hello\n")
    job = receive_upload(access, [table])
    releases.start_release(
        access, releases.release_details(access, licence="CC0-1.0", authors=[HOSTILE], note=HOSTILE)
    )
    norms = SimpleUploadedFile(
        f"{HOSTILE[:9]}.csv", f"item,pool,question,mean,sd,n,{MARKUP}\n{NORM}".encode()
    )
    start_import(access, file=norms, table="ratings")
    run_waiting_jobs()
    propose_categories(study, "why")
    take_snapshot(study)
    add_stored_fit(study, HOSTILE)
    draft = writing.write(writing.writer(study, "us"), prompt=HOSTILE, rationale=HOSTILE)
    for _ in range(2):
        writing.confirm(writing.writer(study, "us"), draft)
    writing.translate_draft(writing.writer(study, "cn"), draft, draft.revision, "zh-Hans", HOSTILE)
    annotator = study.pools.get(name="us").annotators.first()
    arguments = {
        **{"name": study.name, "pool": "us", "judge": "a-model", "question": "why"},
        **{"table": "ratings", "file_format": "csv", "which": "everyone", "version": 1},
        **{"kind": "questions", "index": 0, "number": 1, "user": team.join(study, "viewer")},
        "item_id": study.items.first().pk,
        "judge_id": study.judges.get(name="a-model").pk,
        "job_id": job.pk,
        "fit": "fitted",
        "upload_id": pending_upload(study).pk,
        "invitation_id": invitation.pk,
        "secret": link.split("/")[-2],
        "draft_name": draft.name,
        "translation_id": draft.translations.get().pk,
        "category_id": study.taxonomies.get().categories.first().pk,
        "token_id": owner.api_tokens.get().pk,
        "pseudonym": annotator.pseudonym,
        "key": study.items.first().images[0].key,
        "payment_id": 1,
        "signature": "0" * 32,
    }
    return FullStudy(study, arguments)


def _rate_everything(pool, number):
    annotator = join_from_panel(pool, "prolific", Arrival(f"panel-id-{pool}-{number}", {}))
    if number == 0:
        skip_item(annotator=annotator, assignment=next_assignment(annotator), problem=HOSTILE)
    while not isinstance(given := next_assignment(annotator), NoItem):
        appeal = 1 + (int(given.item.name[1]) + number // 2 + (pool.name == "cn")) % 5
        why = f"{HOSTILE} said-in-{pool}"
        submit(annotator, given, appeal=appeal, kind=HOSTILE if appeal > 2 else "other", why=why)
