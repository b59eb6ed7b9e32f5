"""Every judge and version, with its cost and the decisions on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from venire.analytics.models import Snapshot
from venire.analytics.report.text import and_list
from venire.annotation.models import Study
from venire.judge_browser.summaries import OUTLINE
from venire.judges.costs import describe_spent, dollars
from venire.judges.models import Judge
from venire.judges.progress import count_judgments
from venire.judges.versions import all_versions

# Each decision's words before the pools' names, and its tone on a page.
DECISIONS = {
    "use": ("Use for", "good"),
    "assist": ("Assist only for", "warn"),
    "undecided": ("Undecided for", ""),
    "avoid": ("Avoid for", "bad"),
}
NAMED_POOLS = 6
# Where a recipe's key is not the study file's, or would not be understood.
_CHANGES = {"template": "prompt", "system_prompt": "system prompt", "wording": "Venire's wording"}


@dataclass(frozen=True)
class Version:
    """One version of a judge, or a judge that is derived from others and so has no `judge`."""

    label: str
    judge: Judge | None
    decisions: list[dict[str, Any]]
    cost: float | None
    """Of a thousand items, in US dollars."""
    changes: list[str]
    """How it differs from the version before."""

    @property
    def answers(self) -> int:
        return sum(count_judgments(self.judge.study, self.judge).values()) if self.judge else 0

    @property
    def is_simulated(self) -> bool:
        """Whether simulated ratings or judgments are behind any of its decisions."""
        return any(row["simulated"] for row in self.decisions)

    @property
    def cost_text(self) -> str:
        spent = describe_spent(self.judge.spent, self.judge.unpriced_calls) if self.judge else ""
        rate = "" if self.cost is None else f"{dollars(self.cost)} a thousand items"
        return ", ".join(filter(None, [spent and f"spent {spent}", rate]))

    @property
    def badges(self) -> list[tuple[str, list[tuple[str, str]]]]:
        """For each question, the words and tone of each decision that some pools have."""
        pools: dict[str, dict[str, list[str]]] = {}
        for row in self.decisions:
            pools.setdefault(row["question"], {}).setdefault(row["decision"], []).append(
                row["pool"]
            )
        return [
            (
                question,
                [
                    (f"{words} {and_list(by_decision[decision], NAMED_POOLS)}", tone)
                    for decision, (words, tone) in DECISIONS.items()
                    if decision in by_decision
                ],
            )
            for question, by_decision in pools.items()
        ]


def read_outline(snapshot: Snapshot | None) -> dict[str, Any]:
    """Returns the tab's figures. A snapshot from before an upgrade has none until it is renewed."""
    if snapshot and snapshot.parts.filter(name=OUTLINE).exists():
        return dict(snapshot.read_json(OUTLINE))
    return {"derived": [], "decisions": {}, "costs": {}, "questions": [], "simulated_pools": []}


def list_versions(study: Study, snapshot: Snapshot | None) -> dict[str, list[Version]]:
    """Returns each judge's versions by its name: the current one, and then the newest first."""
    outline, stored = read_outline(snapshot), list(all_versions(study))
    numbered = {(judge.name, judge.version): judge for judge in stored}
    questions, pools = list(study.spec.form.fields), [pool.name for pool in study.spec.pools]

    def version(label: str, judge: Judge | None) -> Version:
        rows = outline["decisions"].get(label, [])
        rows = [row for row in rows if row["question"] in questions and row["pool"] in pools]
        rows.sort(key=lambda row: (questions.index(row["question"]), pools.index(row["pool"])))
        before = judge and numbered.get((judge.name, judge.version - 1))
        changes = list(changes_between(before, judge)) if before and judge else []
        return Version(label, judge, rows, outline["costs"].get(label), changes)

    listed: dict[str, list[Version]] = {j.name: [] for j in sorted(stored, key=lambda j: j.pk)}
    for judge in sorted(stored, key=lambda judge: not judge.is_current):
        listed[judge.name].append(version(judge.label, judge))
    return listed | {n: [version(n, None)] for n in outline["derived"] if n not in listed}


def changes_between(old: Judge, new: Judge) -> Iterator[str]:
    """Names what sets two versions apart, such as "prompt" or "model"."""
    for key in sorted((old.recipe.keys() | new.recipe.keys()) - {"questions"}):
        if (old.recipe.get(key) or None) != (new.recipe.get(key) or None):
            yield _CHANGES.get(key, key.replace("_", " "))
    then, now = (judge.recipe.get("questions", {}) for judge in (old, new))
    same = {key: old.recipe.get(key) == new.recipe.get(key) for key in ("model", "language")}
    for name in sorted(then.keys() & now.keys()):
        if then[name] != now[name] and all(same.values()):
            yield f"question {name}"
    if old.reply_scope != new.reply_scope:
        yield "fresh replies"
