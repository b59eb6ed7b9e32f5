"""One row per answer, whether the file has that or a column per question."""

import re
from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from venire.spec.problems import Problem
from venire.spec.tables.columns import require
from venire.spec.tables.grid import BLANKS, name_key
from venire.spec.tables.messages import Findings, count, quote, quote_all
from venire.spec.tables.names import follow_spelling, tidy_names
from venire.spec.tables.options import ANY_QUESTION, AnswersByQuestion, ReadOptions
from venire.spec.tables.values import MOST_LABELS

# A caller's check of the names in the long table, so that its problems come with the reader's.
Check = Callable[[pd.DataFrame], Iterable[Problem]]

# Columns that tools write beside the answers.
BOOKKEEPING = re.compile(
    r"(.*[ _])?(id|at|date|time|timestamp|seconds|duration|version)( ?\(.*\))?|column \d+"
    r"|unnamed: \d+|index|status|simulated|language|group|image|prompt|notes?|comments?"
)


def to_long(
    frame: pd.DataFrame,
    ids: Sequence[str],
    answers: AnswersByQuestion,
    options: ReadOptions,
    findings: Findings,
) -> tuple[pd.DataFrame, list[str]]:
    """The table with a question and a value column, and ["question"] if it had none."""
    assumed = [] if "question" in frame else ["question"]
    if assumed and "value" not in frame:
        questions = _question_columns(frame, ids, answers, options, findings)
        frame = stack(frame, questions, "question")
    require(frame, ["value"], findings)
    return name_questions(frame, answers, options, findings), assumed


def name_questions(
    frame: pd.DataFrame, answers: AnswersByQuestion, options: ReadOptions, findings: Findings
) -> pd.DataFrame:
    """The rows of the wanted questions, each question spelled as it was declared."""
    declared = [name for name in answers if name != ANY_QUESTION]
    if "question" not in frame:
        candidates = options.questions or declared
        name = candidates[0] if len(candidates) == 1 else options.columns.get("value", "value")
        if name in declared or len(candidates) > 1:
            findings.notice(f"has no question column, so every row answers {quote(name)}.")
        return frame.assign(question=pd.Series(name, index=frame.index, dtype="str"))
    frame = tidy_names(frame, ["question"], options, findings)
    spelled = follow_spelling(frame["question"], declared or options.questions, findings)
    frame = frame.assign(question=spelled)
    if not options.questions or frame.empty:
        return frame
    wanted = spelled.isin(_wanted(spelled.unique().tolist(), options, findings))
    if len(others := spelled[~wanted]):
        findings.notice(f"{count(others, 'row')} for {quote_all(others.unique())} left out.")
    return frame[wanted]


def _wanted(present: list[str], options: ReadOptions, findings: Findings) -> list[str]:
    by_key = {name_key(name): name for name in options.questions}
    found = [name for name in present if name_key(name) in by_key]
    if absent := [by_key[key] for key in sorted(by_key.keys() - set(map(name_key, found)))]:
        message = f"has no question {quote_all(absent)}, only {quote_all(present)}."
        (findings.notice if found else findings.problem)(message)
    if not found:
        findings.raise_problems()
    return found


def is_constant_per(frame: pd.DataFrame, keys: Sequence[str], column: str) -> bool:
    return len(frame.drop_duplicates([*keys, column])) == len(frame.drop_duplicates(list(keys)))


def _question_columns(
    frame: pd.DataFrame,
    ids: Sequence[str],
    answers: AnswersByQuestion,
    options: ReadOptions,
    findings: Findings,
) -> list[str]:
    others = [column for column in frame.columns if column not in ids]
    if options.questions:
        return _wanted(others, options, findings)
    declared = set(map(name_key, answers))
    questions = [column for column in others if name_key(column) in declared]
    if not questions or ANY_QUESTION in answers:
        likely = _likely_questions(frame, ids, others)
        questions = [column for column in others if column in questions or column in likely]
    if not questions:
        if frame.empty:
            findings.problem("has no rows under its header.")
            findings.raise_problems()
        require(frame, ["value"], findings)
    rest = [column for column in others if column not in questions]
    if rest or len(questions) > 1:
        findings.notice(
            f"the columns read as questions are {quote_all(questions)}"
            + (f", but not {quote_all(rest)}. Name others with --questions." if rest else ".")
        )
    return questions


def _likely_questions(frame: pd.DataFrame, ids: Sequence[str], others: list[str]) -> list[str]:
    """Sets aside bookkeeping, free text, and what describes the item or the rater."""
    filled = [
        column
        for column in others
        if not BOOKKEEPING.fullmatch(name_key(column)) and holds_answers(frame[column])
    ]
    owners = [["item"], [column for column in ids if column != "item"]]
    owners = [keys for keys in owners if frame.duplicated(keys).any()]
    varying = [c for c in filled if not any(is_constant_per(frame, keys, c) for keys in owners)]
    return varying or filled


def holds_answers(cells: pd.Series) -> bool:
    cells = cells[cells.str.strip(BLANKS) != ""]
    if cells.empty:
        return False
    numeric = cells.str.fullmatch(r"\s*[-+−]?[\d.,]+\s*").mean() >= 0.5
    return bool(numeric) or cells.nunique() <= MOST_LABELS


def stack(frame: pd.DataFrame, columns: list[str], role: str) -> pd.DataFrame:
    """The names of `columns` go to the column `role`, and their cells to the value column."""
    rest = frame.drop(columns=columns)
    parts = [
        rest.assign(**{role: pd.Series(name, index=frame.index, dtype="str")}, value=frame[name])
        for name in columns
    ]
    return pd.concat(parts).sort_index(kind="stable")
