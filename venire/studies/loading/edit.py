"""A stored study beside the file that is to replace it."""

from dataclasses import dataclass
from functools import cached_property

from venire.annotation.models import Annotator, Assignment, CheckAnswer, Norm, Pool, Study
from venire.annotation.quotas import items_not_to_rate
from venire.spec.study.differences import renamed_pools
from venire.spec.study.items import ItemSpec
from venire.spec.study.reading import StudyFile
from venire.spec.study.schema import StudySpec
from venire.spec.study.translations import (
    Gap,
    Outdated,
    outdated_after,
    texts_by_place,
    translation_gaps,
)
from venire.studies.loading.item_changes import ItemChanges
from venire.studies.translations import stored_outdated, table_items

# Practice says nothing of a person, so it binds no question and no item.
MARKED_CHECKS = [kind for kind in Assignment.Kind if kind != Assignment.Kind.PRACTICE]


@dataclass(frozen=True)
class LoadOptions:
    opens: bool = False
    """Whether the study is to be opened afterwards."""
    keep_translations: bool = False
    """Whether translations whose original is or was reworded are still right."""
    plan_id: str | None = None
    """The id of the plan that the researcher saw. No other plan is stored."""
    dry_run: bool = False
    """Whether everything is rolled back, and no image is written."""


@dataclass(frozen=True)
class StudyEdit:
    """What a plan is made from. Read it before anything is stored.

    What depends on annotators, such as `renamed_pools`, must be read under the study's lock.
    """

    study: Study
    is_new: bool
    before: StudySpec
    spec: StudySpec
    file: StudyFile
    items: ItemChanges
    options: LoadOptions

    @cached_property
    def renamed_pools(self) -> dict[str, str]:
        """Maps the old name of each renamed pool that nobody has joined to its new one."""
        renamed = renamed_pools(self.before, self.spec)
        pools = self.study.pools.filter(name__in=renamed)
        return {pool.name: renamed[pool.name] for pool in pools if not is_in_use(pool)}

    @cached_property
    def removed_pools(self) -> list[Pool]:
        kept = [*(pool.name for pool in self.spec.pools), *self.renamed_pools]
        return list(self.study.pools.exclude(name__in=kept).order_by("pk"))

    @cached_property
    def items_before(self) -> list[ItemSpec]:
        return table_items(self.items.stored)

    @cached_property
    def items_after(self) -> list[ItemSpec]:
        return self.items_before if self.file.keeps_items else self.file.table.items

    @cached_property
    def left_out(self) -> set[str]:
        """The names of the items that are outside the sample after the edit."""
        return items_not_to_rate(self.spec, self.items.resulting)

    @cached_property
    def outdated_by_edit(self) -> Outdated:
        old = texts_by_place(self.before, self.items_before)
        new = texts_by_place(self.spec, self.items_after)
        return outdated_after(stored_outdated(self.study), old, new, self.spec)

    @property
    def outdated(self) -> Outdated:
        return {} if self.options.keep_translations else self.outdated_by_edit

    @cached_property
    def gaps(self) -> list[Gap]:
        return translation_gaps(self.spec, self.items_after, self.outdated)

    def is_answered(self, key: str, field_name: str) -> bool:
        """Tells whether anything stored answers this field of one of the `QUESTION_LISTS`."""
        study = self.study
        if key != "questions":
            people = Annotator.objects.filter(pool__study=study)
            return people.filter(**{f"{key}__has_key": field_name}).exists()
        checks = CheckAnswer.objects.filter(
            assignment__item__study=study, assignment__kind__in=MARKED_CHECKS
        )
        return (
            study.ratings.filter(answers__has_key=field_name).exists()
            or Norm.objects.filter(slot__pool__study=study, question=field_name).exists()
            or checks.filter(answers__has_key=field_name).exists()
        )


def is_in_use(pool: Pool) -> bool:
    """Tells whether a pool has annotators, norms or payments, which outlive erased people."""
    records = (pool.annotators, pool.payment_lines, Norm.objects.filter(slot__pool=pool))
    return any(rows.exists() for rows in records)
