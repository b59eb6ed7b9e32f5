"""The tabs of a study: those that a member may open, and that the study has a use for."""

from collections.abc import Callable
from dataclasses import dataclass

from django.urls import reverse

from venire.annotation.models import Study
from venire.platform.accounts.access import Access, Right
from venire.platform.use_cases.benchmark import is_benchmark


def _always(study: Study) -> bool:
    return True


def _has_pools_to_compare(study: Study) -> bool:
    return len(study.spec.pools) > 1 and study.state != Study.State.DRAFT


def _has_free_text(study: Study) -> bool:
    return any(not field.options for field in study.spec.form.fields.values())


TABS: list[tuple[str, str, Right, Callable[[Study], bool]]] = [
    ("Progress", "study", Right.SEE_POOL, _always),
    ("Set up", "setup", Right.EDIT, _always),
    ("Writing", "writing", Right.WRITE_ITEMS, _always),
    ("Items", "items", Right.SEE_POOL, _always),
    ("Annotators", "annotators", Right.SEE_POOL, _always),
    ("Extra ratings", "extra", Right.SEE_ALL, _has_pools_to_compare),
    ("Report", "report", Right.SEE_ALL, _always),
    ("Benchmark", "benchmark", Right.SEE_ALL, is_benchmark),
    ("Taxonomy", "taxonomy", Right.SEE_ALL, _has_free_text),
    ("Export", "export", Right.SEE_POOL, _always),
    ("Releases", "releases", Right.SEE_ALL, _always),
    ("Team", "team", Right.OWN, _always),
]


@dataclass
class Tab:
    label: str
    url: str
    is_current: bool = False


def tabs_for(access: Access, path: str) -> list[Tab]:
    tabs = [
        Tab(label, reverse(f"dashboard:{route}", args=[access.study.name]))
        for label, route, right, is_of_use in TABS
        if access.allows(right) and is_of_use(access.study)
    ]
    if around := [tab for tab in tabs if path.startswith(tab.url)]:
        max(around, key=lambda tab: len(tab.url)).is_current = True
    return tabs
