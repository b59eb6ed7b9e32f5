"""The plan of an edit, an upload or a load: what it changes, and what is refused and why."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from venire.annotation.models import Study
from venire.hooks import hooks
from venire.jobs.scratch import strip_folder, strip_folder_from_problems
from venire.problems import InputError, Problem
from venire.spec.study.differences import Change, compare_specs, shorten
from venire.spec.study.translations import Gap
from venire.studies.loading.consequences import consequences_of
from venire.studies.loading.edit import StudyEdit
from venire.studies.loading.judgments import review_demonstrations, review_judgments
from venire.studies.loading.markdown import review_markdown
from venire.studies.loading.refusals import refused_edits, refused_files

MAX_ITEMS_NAMED = 20


@dataclass
class Plan:
    id: str = ""
    """A digest that stays the same for as long as the edit would do the same."""
    changes: list[Change] = field(default_factory=list)
    refusals: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    translations: list[Gap] = field(default_factory=list)
    """The translations that would be missing or outdated afterwards."""
    items_added: int = 0
    items_changed: int = 0
    items_removed: int = 0

    def item_counts(self) -> str:
        added, changed, removed = self.items_added, self.items_changed, self.items_removed
        return f"{added:,} added, {changed:,} changed, {removed:,} removed"

    def summary(self) -> str:
        """Names the changes for the log, without their values."""
        return ", ".join(
            f"{change.action} {change.place}" + f" ({len(change.items):,})" * bool(change.items)
            for change in self.changes
        )

    def strip_folder(self, folder: Path) -> None:
        """Takes the name of a scratch folder out of the messages."""
        self.refusals = strip_folder_from_problems(folder, self.refusals)
        self.notices = [strip_folder(folder, notice) for notice in self.notices]

    def as_data(self) -> dict[str, Any]:
        """Returns the plan as pages and the API show it."""
        return {
            "id": self.id,
            "changes": [
                {"action": change.action, "place": change.place, **_named(change.items)}
                | {"before": change.before, "after": change.after}
                for change in self.changes
            ],
            "refusals": [asdict(each) for each in InputError(self.refusals).first_problems()],
            "notices": self.notices,
            "translations": [
                {"language": gap.language, "place": gap.place, "state": gap.state}
                | {"original": gap.original, **_named(gap.items)}
                for gap in self.translations
            ],
        }


class RefusedError(InputError):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.refusals)
        self.plan = plan


class StalePlanError(InputError):
    def __init__(self) -> None:
        super().__init__(
            "Nothing was stored, because this would no longer do what its plan said. The study"
            " has changed since. Look at the new plan."
        )


def draft_plan(edit: StudyEdit) -> Plan:
    """Makes the part of the plan that goes through every item. It needs no lock."""
    return Plan(
        id=edit.items.digest(),
        changes=[*edit.items.changes(), *_kept_translations(edit)],
        refusals=list(refused_files(edit)),
        translations=edit.gaps,
        items_added=len(edit.items.added),
        items_changed=edit.items.count_changed(),
        items_removed=len(edit.items.removed),
    )


def finish_plan(edit: StudyEdit, draft: Plan) -> Plan:
    """Adds what depends on the work of annotators and judges. Call it under the study's lock."""
    # Each of these yields a `Problem` to refuse the edit, and a string as a notice.
    reviews: list[Callable[[StudyEdit], Iterable[Problem | str]]]
    reviews = [review_markdown, consequences_of, review_judgments, review_demonstrations]
    said: list[Problem | str] = [*refused_edits(edit), *draft.refusals]
    said += [each for review in (*reviews, *hooks("review_edit")) for each in review(edit)]
    changes = list(_changes(edit, draft.changes))
    notices = [each for each in said if isinstance(each, str)]
    return replace(
        draft,
        id=hashlib.sha256(ascii([changes, notices, draft.id]).encode()).hexdigest()[:16],
        changes=changes,
        refusals=[each for each in said if isinstance(each, Problem)],
        notices=notices,
    )


def _changes(edit: StudyEdit, drafted: list[Change]) -> Iterator[Change]:
    study, spec = edit.study, edit.spec
    if edit.is_new:
        for key in ("questions", "pools", "judges"):
            if entries := getattr(spec, key):
                yield Change("added", key, after=", ".join(entry.name for entry in entries))
    else:
        yield from compare_specs(edit.before, spec, edit.renamed_pools)
        for name, text in edit.file.judge_files.items():
            if (old := study.judge_files.get(name, text)) != text:
                yield Change("changed", f"files.{name}", old, text)
    yield from drafted
    if edit.options.opens and not study.is_open:
        state = Study.State.PILOT if study.pilot_items else Study.State.OPEN
        yield Change("changed", "state", str(study.state), state.value)


def _kept_translations(edit: StudyEdit) -> Iterator[Change]:
    if edit.options.keep_translations and (kept := sorted(edit.outdated_by_edit)):
        places = ", ".join(f"{place} in {language}" for place, language in kept)
        yield Change("changed", "translations", "outdated", shorten(f"still right: {places}"))


def _named(items: Sequence[str]) -> dict[str, Any]:
    return {"item_count": len(items), "items": list(items[:MAX_ITEMS_NAMED])}
