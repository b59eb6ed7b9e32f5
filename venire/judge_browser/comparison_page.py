"""The page that shows two judges or versions side by side."""

from typing import Any

import pandas as pd
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from venire.accounts.access import Access, Right
from venire.analytics.services import latest_report
from venire.analytics.views import RELOAD_SECONDS, redirect_to_refresh, render_snapshot_page
from venire.annotation.models import Item
from venire.item_browser.answers import label_of
from venire.judge_browser.comparison import Comparison, PoolComparison
from venire.judge_browser.listing import Version, list_versions
from venire.judge_browser.prompts import example_prompts
from venire.judges.models import Judge, Judgment
from venire.judges.progress import judge_progress
from venire.judges.trials import TRIAL_SIZE
from venire.problems import InputError
from venire.spec.study.items import MESSAGES
from venire.spec.text import translate
from venire.tables.conversations import opening_of
from venire.web.pages import reload_after, study_view

PAGE_SIZE = 12
TONES = {"better": "good", "worse": "bad", "mixed": "warn"}


def comparison_url(before: Judge, after: Judge) -> str:
    query = {"before": before.label, "after": after.label}
    return reverse("dashboard:judge-comparison", args=[after.study.name], query=query)


def judge_choices(listed: dict[str, list[Version]]) -> list[str]:
    return [version.label for versions in listed.values() for version in versions]


@study_view(Right.SEE_ALL, post=Right.SEE_ALL)
def compare(request: HttpRequest, access: Access) -> HttpResponse:
    if request.method == "POST":
        return redirect_to_refresh(request, access)
    study, stored = access.study, latest_report(access)
    before, after, question = (request.GET.get(key, "") for key in ("before", "after", "question"))
    runs = [run for run in judge_progress(study) if run.judge.label in (before, after)]
    # Counts that are still growing could be taken for the result, so they are not shown.
    is_running = any(run.judge.is_wanted for run in runs)
    context: dict[str, Any] = {
        "before": before,
        "after": after,
        "choices": judge_choices(list_versions(study, stored.snapshot)),
        "runs": runs,
        "is_running": is_running,
        "trial_size": TRIAL_SIZE,
    }
    if stored.snapshot and before and after and not is_running:
        try:
            context |= _context(
                request, Comparison(study, stored.snapshot, before, after, question)
            )
        except InputError as error:
            context["mistake"] = str(error)
    page = render_snapshot_page(request, access, "judge_browser/comparison.html", stored, context)
    if is_running:
        reload_after(request, page, RELOAD_SECONDS)
    return page


def _context(request: HttpRequest, comparison: Comparison) -> dict[str, Any]:
    pools = sorted(comparison.pools, key=lambda pool: not pool.items)
    shown = next((pool for pool in pools if pool.pool == request.GET.get("pool")), pools[0])
    lists = {"mended": shown.mended, "broke": shown.broke, "missed": shown.still_missed}
    longest = max(lists.values(), key=len)
    page = Paginator(longest, PAGE_SIZE).get_page(request.GET.get("page"))
    start = (page.number - 1) * PAGE_SIZE
    cards = {
        kind: _cards(comparison, shown, names[start : start + PAGE_SIZE])
        for kind, names in lists.items()
    }
    prompts = [
        (name, judge, prompt)
        for name, judge in zip(comparison.names, comparison.judges, strict=True)
        for prompt in (example_prompts(judge) if judge else ())
        if prompt.question == comparison.field.name
    ]
    return {
        "comparison": comparison,
        "pools": [(pool, TONES.get(pool.verdict, "")) for pool in pools],
        "question_text": translate(comparison.field.text, "en"),
        "shown": shown,
        "cards": cards,
        "page": page,
        "prompts": prompts,
    }


def _opening(item: Item) -> str:
    texts = item.texts_in("en")
    conversation = MESSAGES in texts and opening_of(texts[MESSAGES])
    return texts.get("prompt") or conversation or texts.get("response", "")


def _cards(comparison: Comparison, pool: PoolComparison, names: list[str]) -> list[dict[str, Any]]:
    """Returns each item with the three answers in words, and the reasons that the judges gave."""
    field, study = comparison.field, comparison.study
    items = {item.name: item for item in study.items.filter(name__in=names)}
    explained = Judgment.objects.filter(
        judge__in=filter(None, comparison.judges),
        item__in=items.values(),
        question=field.name,
        is_current=True,
    ).exclude(method__in=[Judgment.Method.LOGITS, Judgment.Method.SAMPLES, Judgment.Method.TEXT])
    replies = {(j, i): reply for j, i, reply in explained.values_list("judge", "item", "reply")}
    language = study.spec.pool(pool.pool).language
    return [
        {
            "item": item,
            "text": _opening(item),
            # The pool may have been shown an image in its own language.
            "image": next((item.images.index(own) + 1 for own in item.images_in(language)), 0),
            "answers": [
                "no answer" if pd.isna(answer) else label_of(field, answer)
                for answer in pool.rows.loc[name, ["people", "before", "after"]]
            ],
            "replies": [
                (label, reply)
                for label, judge in zip(comparison.names, comparison.judges, strict=True)
                if judge and (reply := replies.get((judge.pk, item.pk)))
            ],
        }
        for name in names
        if (item := items.get(name))
    ]
