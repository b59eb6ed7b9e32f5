"""The tabs of a study, as far as a member may open them."""

from contextlib import suppress
from dataclasses import dataclass

from django.urls import NoReverseMatch, reverse

from venire.platform.accounts.access import Access, Right

TABS = [
    ("Progress", "study", Right.SEE_POOL),
    ("Set up", "setup", Right.EDIT),
    ("Writing", "writing", Right.WRITE_ITEMS),
    ("Items", "items", Right.SEE_POOL),
    ("Annotators", "annotators", Right.SEE_POOL),
    ("Extra ratings", "extra", Right.EDIT),
    ("Report", "report", Right.SEE_ALL),
    ("Benchmark", "benchmark", Right.SEE_ALL),
    ("Taxonomy", "taxonomy", Right.SEE_ALL),
    ("Releases", "releases", Right.SEE_ALL),
    ("Team", "team", Right.OWN),
]


@dataclass
class Tab:
    label: str
    url: str
    is_current: bool = False


def tabs_for(access: Access, path: str = "") -> list[Tab]:
    tabs = []
    for label, route, right in TABS:
        with suppress(NoReverseMatch):
            if access.allows(right):
                tabs.append(Tab(label, reverse(f"dashboard:{route}", args=[access.study.name])))
    if around := [tab for tab in tabs if path.startswith(tab.url)]:
        max(around, key=lambda tab: len(tab.url)).is_current = True
    return tabs
