"""The analysis's warnings, each said once however many questions and slices it holds for."""

from collections import defaultdict
from collections.abc import Sequence

from venire.analytics.report.question import Question
from venire.analytics.report.text import listed, quoted


def gather_warnings(questions: Sequence[Question], *, pools: int) -> tuple[list[str], list[str]]:
    """Those on the whole study, and those on slices only."""
    slices: dict[tuple[str, str], list[str]] = defaultdict(list)
    for question in questions:
        for subject, code, message in question.caveats:
            if code != "one_pool" or pools > 1:  # a study of one pool was meant so
                slices[question.name, message].append(subject.slice)
    names: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (name, message), parts in slices.items():
        where = "" if "" in parts else listed([quoted(part) for part in dict.fromkeys(parts)])
        names[where, message].append(quoted(name))
    asked = sum(question.name in question.analysis.scales for question in questions)
    whole: list[str] = []
    sliced: list[str] = []
    for (where, message), about in names.items():
        scope = [f"on {listed(about)}"] * (len(about) < asked)
        scope += [f"in {where}"] * bool(where)
        text = f"{message.removesuffix('.')} ({', '.join(scope)})." if scope else message
        (sliced if where else whole).append(text)
    return whole, sliced
