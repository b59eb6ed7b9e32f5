"""Adds an aligned judge to its study's file, and keeps it honest through later edits."""

from collections.abc import Iterator, Sequence
from itertools import count

from venire.accounts.access import Access
from venire.annotation.models import Study
from venire.judges.models import Judge, Judgment
from venire.problems import Problem
from venire.spec.study.dumping import plain_data
from venire.spec.study.judges import MAX_JUDGE_NAME, GuidanceSpec, JudgeSpec
from venire.spec.study.schema import StudySpec
from venire.studies.loading.edit import StudyEdit
from venire.studies.services import revise_study
from venire.studies.study_files import editable_document
from venire.tables.messages import plural


def add_aligned_judge(access: Access, baseline: Judge, pool: str, guidance: GuidanceSpec) -> Judge:
    """Returns the baseline's variant with this guidance, and adds it if it is new.

    Call this under the study's lock.
    """
    study = access.study
    name = next(
        (
            judge.name
            for judge in study.spec.judges
            if judge.guidance
            and judge == _variant(baseline.spec, judge.name, judge.guidance)
            and judge.guidance.questions == guidance.questions
            and judge.guidance.learned_from.keys() >= guidance.learned_from.keys()
        ),
        "",
    )
    if not name:
        name = _free_name(study, f"{baseline.name}.aligned-{pool}"[: MAX_JUDGE_NAME - 5], guidance)
        document = editable_document(study.spec)
        document["judges"].append(plain_data(_variant(baseline.spec, name, guidance)))
        revise_study(access, document)
        # With these it makes the very requests that the search made.
        unused = study.judges.filter(name=name, is_current=True, judgments=None)
        unused.update(examples=baseline.examples, reply_scope=baseline.reply_scope)
    return study.judges.get(name=name, is_current=True)


def _variant(baseline: JudgeSpec, name: str, guidance: GuidanceSpec) -> JudgeSpec:
    changes = {"name": name, "baseline": baseline.name, "guidance": guidance}
    return baseline.model_copy(update=changes)


def _free_name(study: Study, stem: str, guidance: GuidanceSpec) -> str:
    """Returns a name that no other judge has had. One that was removed gets its own back."""
    others = [
        judge.name
        for judge in study.judges.only("study", "name", "is_current", "recipe")
        if judge.is_current or judge.recipe.get("guidance") != guidance.model_dump()
    ]
    taken = {name.casefold() for name in (*others, *(e.name for e in study.spec.ensembles))}
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name.casefold() not in taken)


def store_judgments(judge: Judge, judgments: Sequence[Judgment]) -> None:
    """Stores the test's judgments that the judge lacks, so that the report has them at once."""
    answered = [judgment for judgment in judgments if judgment.status != Judgment.Status.ERROR]
    for judgment in answered:
        judgment.judge = judge
    Judgment.objects.bulk_create(answered, batch_size=200, ignore_conflicts=True)


def with_aligned_judges(stored: StudySpec, spec: StudySpec) -> StudySpec:
    """Adds the stored aligned judges that a file from before the alignment cannot name.

    Each is again its baseline with its guidance, so it follows an edit of that judge and goes
    when that judge goes.
    """
    judges = {judge.name: judge for judge in spec.judges}
    before = {judge.name: judge.guidance for judge in stored.judges}
    named = [judge.guidance for judge in spec.judges]
    questions = {question.name for question in spec.questions}
    for judge in stored.judges:
        guidance = judge.guidance
        if not (guidance and guidance.learned_from and judge.baseline in judges):
            continue
        is_in_file = guidance in named or judge.name.casefold() in map(str.casefold, judges)
        texts = {name: text for name, text in guidance.questions.items() if name in questions}
        if texts and not is_in_file and guidance != before.get(judge.baseline):
            kept = guidance.model_copy(update={"questions": texts})
            judges[judge.name] = _variant(judges[judge.baseline], judge.name, kept)
    return spec.model_copy(update={"judges": list(judges.values())})


def review_guidance(edit: StudyEdit) -> Iterator[Problem | str]:
    """Refuses an edit that would score learned guidance on the items that it was learned from."""
    in_file = {judge.name for judge in edit.file.spec.judges} if edit.file.spec else set()
    guided = [(judge.name, judge.guidance) for judge in edit.spec.judges if judge.guidance]
    recipes = edit.study.judges.values_list("name", "recipe") if guided else []
    stored = [(name, recipe["guidance"]) for name, recipe in recipes if recipe.get("guidance")]
    for name, guidance in guided:
        if name not in in_file:
            yield (
                f"Judge {name!r} comes from `venire align`, and stays although this file does not"
                " name it. You can remove it in the study's set-up."
            )
        if any(old == guidance.model_dump() for _, old in stored):
            continue
        items, texts = guidance.learned_from.keys(), set(guidance.questions.values())
        for old_name, old in stored:
            is_akin = old_name == name or texts & set(old["questions"].values())
            if is_akin and items < old["learned_from"].keys():
                lost = plural(len(old["learned_from"]) - len(items), "item")
                yield edit.file.document.problem(
                    ("judges",),
                    f"judge {name!r} has the guidance of {old_name!r}, and its `learned_from` lacks"
                    f" {lost}. Put them back, or it would be scored on items that it learned from",
                )
                break
