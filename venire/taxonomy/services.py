"""Grouping a question's answers, and editing the categories: name, merge, drop, move answers."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.http import Http404
from django.urls import reverse
from pydantic import TypeAdapter, ValidationError

from venire.accounts.access import Access
from venire.annotation.chunks import in_chunks
from venire.annotation.locks import lock_study_shared
from venire.jobs.models import Job
from venire.jobs.queue import job, start_job
from venire.problems import InputError
from venire.progress import Progress
from venire.spec.questions.options import Options
from venire.spec.text import Text
from venire.taxonomy.models import Category, Taxonomy
from venire.taxonomy.proposing import free_text_fields, groups_by_meaning, propose_categories

# The value of the last option of a question that allows one answer.
OTHER = "other"
MAX_WORDING = 300
NO_ENCODER = (
    " They rest on shared words only, because the text encoder could not be loaded. The worker's"
    " log says why."
)
_OPTIONS, _TEXT = TypeAdapter(Options), TypeAdapter(Text)


def find_taxonomy(access: Access, question: str) -> Taxonomy:
    _require_free_text(access, question)
    if taxonomy := access.study.taxonomies.filter(question=question).first():
        return taxonomy
    raise Http404(f"The answers to {question!r} have not been grouped yet.")


def _require_free_text(access: Access, question: str) -> None:
    if question not in free_text_fields(access.study):
        raise Http404(f"The form has no free-text question {question!r}.")


def start_grouping(access: Access, question: str) -> Job:
    _require_free_text(access, question)
    return start_job(access, group_answers, question=question)


@job("group_answers", "Grouping free-text answers")
def group_answers(access: Access, progress: Progress, question: str) -> dict[str, Any]:
    taxonomy = propose_categories(access.study, question, progress)
    access.record("grouped answers", question)
    proposed = taxonomy.categories.filter(edited=False).count()
    has_failed = groups_by_meaning() and not taxonomy.by_meaning
    return {
        "message": f"Categories proposed: {proposed}." + NO_ENCODER * has_failed,
        "url": reverse("dashboard:categories", args=[access.study.name, question]),
    }


def name_category(
    access: Access, taxonomy: Taxonomy, category_id: int | None, name: str, label: Mapping[str, str]
) -> Category:
    """Gives a category its name and wording. With no id, it creates the category."""
    name, label = _checked_option(name), checked_wording(label)
    with _lock_taxonomy(taxonomy):
        category = Category(taxonomy=taxonomy)
        if category_id is not None:
            category = _find_category(taxonomy, category_id)
        others = taxonomy.categories.exclude(pk=category.pk).values_list("name", flat=True)
        if name.casefold() in map(str.casefold, others):
            raise InputError(f"Another category is named {name!r}. Merge the two.")
        category.name, category.label, category.edited = name, label, True
        category.save()
        access.record("named a category", f"{taxonomy}: {category}")
    return category


def merge_categories(access: Access, taxonomy: Taxonomy, category_ids: Collection[int]) -> Category:
    """Merges the categories into the first that has a name, and returns that one."""
    if len(set(category_ids)) < 2:
        raise InputError("Choose at least two categories to merge.")
    with _lock_taxonomy(taxonomy):
        chosen = [_find_category(taxonomy, pk) for pk in dict.fromkeys(category_ids)]
        kept, *others = sorted(chosen, key=lambda category: not category.name)
        for other in others:
            other.placements.update(category=kept)
            other.delete()
        kept.edited, kept.dropped = True, False
        kept.save()
        access.record("merged categories", f"{taxonomy}: {len(category_ids)} into {kept}")
    return kept


def drop_categories(
    access: Access, taxonomy: Taxonomy, category_ids: Collection[int], *, dropped: bool
) -> None:
    """Drops or restores categories. A dropped one keeps its answers out of new proposals."""
    if not category_ids:
        raise InputError("Choose a category first.")
    with _lock_taxonomy(taxonomy):
        for category in [_find_category(taxonomy, pk) for pk in set(category_ids)]:
            category.dropped, category.edited = dropped, True
            category.save()
        action = "dropped categories" if dropped else "restored categories"
        access.record(action, f"{taxonomy}: {', '.join(map(str, category_ids))}")


def move_answers(
    access: Access, taxonomy: Taxonomy, answer_ids: Collection[int], category_id: int | None
) -> None:
    """Moves answers into a category. With no category, they become unsorted."""
    if not answer_ids:
        raise InputError("Choose an answer first.")
    with _lock_taxonomy(taxonomy):
        target = None if category_id is None else _find_category(taxonomy, category_id)
        touched = [category_id]
        for batch in in_chunks(set(answer_ids)):
            placements = taxonomy.placements.filter(pk__in=batch)
            sources = list(placements.values_list("category", flat=True))
            if len(sources) < len(batch):
                raise InputError("Some of those answers are no longer here. Look again.")
            touched += sources
            placements.update(category=target, typicality=0)
        taxonomy.categories.filter(pk__in={pk for pk in touched if pk}).update(edited=True)
        access.record("moved answers", f"{taxonomy}: {len(answer_ids)}")


@contextmanager
def _lock_taxonomy(taxonomy: Taxonomy) -> Iterator[None]:
    """Opens a transaction in which nobody else edits the taxonomy."""
    with lock_study_shared(taxonomy.study_id):
        taxonomy.refresh_from_db(from_queryset=Taxonomy.objects.select_for_update())
        yield


def _find_category(taxonomy: Taxonomy, category_id: int) -> Category:
    if category := taxonomy.categories.filter(pk=category_id).first():
        return category
    raise InputError(f"There is no category {category_id}. It may have been merged or regrouped.")


def checked_name(name: str) -> str:
    if not re.fullmatch(r"[^\W_][\w-]{0,63}", name.strip()):
        raise InputError("A name goes into tables: use up to 64 letters, digits, '-' and '_'.")
    return name.strip()


def checked_wording(typed: Mapping[str, str]) -> dict[str, str]:
    """Returns the wording by language, without the languages that were left empty."""
    for words in (*typed, *typed.values()):
        if len(words) > MAX_WORDING or re.search("[\0\ud800-\udfff]", words):
            raise InputError(f"A wording is plain text of at most {MAX_WORDING} characters.")
    return _validate(_TEXT, {tag: words for tag, words in typed.items() if words.strip()})


def _checked_option(name: str) -> str:
    if (name := checked_name(name)).casefold() == OTHER:
        raise InputError(f"{OTHER!r} stands for what fits no category. Choose another name.")
    return _validate(_OPTIONS, [name])[0].value


def _validate(adapter: TypeAdapter[Any], value: object) -> Any:
    """Checks a value as a study file's is checked."""
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ") + ".") from error
