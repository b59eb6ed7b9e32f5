"""A judge's versions: finding one by a name such as `gpt@2`, and asking a judge afresh."""

import secrets
from collections.abc import Sequence

from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone

from venire.annotation.locks import lock_study
from venire.annotation.models import Study
from venire.judges.models import Judge, Judgment
from venire.problems import InputError
from venire.spec.section import did_you_mean


def all_versions(study: Study) -> QuerySet[Judge]:
    """Returns every version of every judge, with those of removed judges, the newest first."""
    versions = study.judges.filter(version__gt=0)  # version 0 only holds a search's calls
    return versions.defer("notes", "examples").order_by("-version", "pk")


def find_version(study: Study, name: str) -> Judge:
    """Returns version 2 for `gpt@2`, and the current version for `gpt`."""
    versions = list(all_versions(study))
    # An imported judge may have an `@` in its own name, which then comes first.
    known = {judge.label: judge for judge in versions}
    known |= {judge.name: judge for judge in versions if judge.is_current}
    if name in known:
        return known[name]
    if own := [judge.label for judge in versions if judge.name in (name, name.rpartition("@")[0])]:
        raise InputError(f"There is no judge {name!r}. Its versions are {', '.join(own[::-1])}.")
    raise InputError(f"Study {study.name!r} has no judge {name!r}{did_you_mean(name, known)}.")


def earlier_version(judge: Judge) -> Judge | None:
    """Returns the latest version before this one that has judgments."""
    judged = Judgment.objects.filter(judge=OuterRef("pk"), is_current=True)
    earlier = all_versions(judge.study).filter(name=judge.name, version__lt=judge.version)
    return earlier.filter(Exists(judged)).first()


def new_reply_scope() -> str:
    return secrets.token_hex(16)


def fresh_versions(study: Study, judges: Sequence[Judge]) -> list[Judge]:
    """Makes a version of each judge that is asked the same, and reuses no stored reply.

    The old versions keep their judgments. One that has none is used again.
    """
    scope, fresh = new_reply_scope(), []
    with lock_study(study.pk):
        for name in [judge.name for judge in judges]:
            old = study.judges.get(name=name, is_current=True)
            if old.is_wanted:
                raise InputError(f"{name} is running. Stop it before you ask it afresh.")
            judge = old
            if old.judgments.filter(is_current=True).exists():
                study.judges.filter(pk=old.pk).update(is_current=False)
                last = study.judges.filter(name=name).aggregate(last=Max("version"))["last"]
                same = ("study", "name", "recipe", "attributes", "notes", "examples")
                judge = Judge(version=last + 1, **{key: getattr(old, key) for key in same})
            judge.reply_scope = scope
            judge.save()
            fresh.append(judge)
        # A report that is being computed must not be taken for one on these versions.
        Study.objects.filter(pk=study.pk).update(revised_at=timezone.now())
    return fresh
