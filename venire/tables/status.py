"""Which rows count: those that --only names, less those that their tool marks as void."""

import re

from pandas import DataFrame

from venire.tables.columns import find, lowered
from venire.tables.grid import name_key
from venire.tables.messages import plural, quote, quote_all
from venire.tables.options import Reading

STATUS = "(assignment:?)?status"
KINDS_OF_ROW = f"{STATUS}|trial_type|(is_?)?(rejected|excluded?|practice)"
VALID = "|counted|approved|accepted|submitted|completed?|pending|ip address|imported|offline|0|4|16"
UNCOUNTED = ("surplus", "excluded", "extra", "doubtful", "superseded")  # in Venire's own tables
# A column's name, its cells that void a row, and a column that only its tool writes.
MARKS = (
    (STATUS, "|".join(UNCOUNTED), ""),  # Venire
    (STATUS, "rejected|returned|timed-out|expired|skipped|discarded|draft", ""),
    ("status", "1|2|8|9|12|17|survey test|.*(preview|spam)", "responseid"),  # Qualtrics
    ("reject", ".+", "assignmentstatus"),  # MTurk
    ("golden:.*", ".+", ""),  # Toloka's control tasks
    ("accept:verdict", "-", ""),
    ("_tainted|_golden|was_cancelled", "true", ""),  # CrowdFlower and Label Studio
    ("last_action", "rejected", "lead_time"),  # Label Studio's reviews
    ("item", "", "trial_type"),  # jsPsych's instructions and pauses
    ("task|phase|block|(trial|test)_part", "practice.*", "trial_type"),
)
JUDGMENT_MARKS = (("in_report", "false", ""),)


def named_rows(frame: DataFrame, reading: Reading) -> DataFrame:
    """Keeps the rows that have, in each column that --only names, one of its values."""
    wanted: dict[str, list[str]] = {}
    for name, equals, value in (condition.partition("=") for condition in reading.options.only):
        if not (equals and (column := find(frame, name))):
            reading.stop(f"--only takes COLUMN=VALUE. Its columns are {quote_all(frame, 40)}.")
        wanted.setdefault(column, []).append(value.strip().lower())
    for column, values in wanted.items():
        if absent := quote_all(sorted({*values} - {*lowered(frame[column])})):
            reading.stop(f"{quote(column)} has {quote_all(frame[column].unique())}, not {absent}.")
        kept = lowered(frame[column]).isin(values)
        reading.notice(f"{plural(frame[~kept], 'row')} with another {quote(column)} left out.")
        frame = frame[kept]
    return frame


def counted_rows(frame: DataFrame, reading: Reading) -> DataFrame:
    """Leaves out void rows, and stops at kinds of row that it does not know. --only overrules."""
    decided = {name_key(condition.partition("=")[0]) for condition in reading.options.only}
    columns = {key: c for c in frame.columns.tolist() if (key := name_key(c)) not in decided}
    signs = {"", *decided, *columns, *map(name_key, reading.columns.values())}
    for name, void, sign in MARKS if (is_ratings := reading.kind == "ratings") else JUDGMENT_MARKS:
        for column in [columns[key] for key in filter(re.compile(name).fullmatch, columns)]:
            is_void = lowered(frame[column]).str.fullmatch(void).to_numpy()
            if len(marks := frame[column][is_void]) and sign in signs:
                what = f"{plural(marks, 'row')} with {column} {quote_all(marks.unique())}"
                why = " Qualtrics marks previews, tests and spam so." * (sign == "responseid")
                reading.notice(f"{what} left out.{why}", marks.index)
                frame = frame[~is_void]
    for key in filter(re.compile(KINDS_OF_ROW).fullmatch, columns if is_ratings else ()):
        kinds = lowered(frame[columns[key]]).value_counts().index.tolist()
        if kinds[1:] and not all(re.fullmatch(VALID, kind) for kind in kinds):
            advice = f"Name each that counts, as in --only {quote(f'{key}={kinds[0]}')}."
            reading.stop(f"its rows have the {key} {quote_all(kinds)}. {advice}")
    return frame
