"""Works out which part of an item each column of its table holds."""

import re
from collections.abc import Collection
from contextlib import suppress

from venire.problems import InputError, Problem
from venire.spec.study.item_pools import POOLS
from venire.spec.study.items import IMAGE_COLUMNS, MESSAGES, TEXT_COLUMNS
from venire.spec.text import ANY_LANGUAGE, LANGUAGES_BY_NAME, language_tag
from venire.tables.grid import name_key
from venire.tables.messages import quote, quote_all
from venire.tables.table import FileTable

METADATA = "metadata"
PROSE_COLUMNS = tuple(part for part in TEXT_COLUMNS if part != MESSAGES)
# `image.url` and `messages.len` are spelled like languages, and are none.
_LANGUAGE_SUFFIX = re.compile(r"(?!(url|uri|src|alt|ext|key|raw|len|num)$)[a-z]{2,3}([_-].+)?")

# The part, and its language (text and images) or its name (metadata).
Role = tuple[str, str]

# Taken only for a column that the table lacks. A language must be named in full, since
# `prompt_id` and `response (ms)` are neither Indonesian nor Malay.
HEADER_ALIASES: dict[str, Role] = {
    header.replace(" ", space): role
    for header, role in {
        **dict.fromkeys(["id", "item id", "item no.", "item number", "no."], ("item", "")),
        **dict.fromkeys(["picture", "photo", "image file", "image path"], ("image", "")),
        **dict.fromkeys(["image name", "file name", "filename"], ("image", "")),
        **{
            pattern.format(part=part, name=name): (part, tag)
            for part in PROSE_COLUMNS
            for name, tag in LANGUAGES_BY_NAME.items()
            for pattern in ("{part} ({name})", "{part}({name})", "{part} {name}", "{name} {part}")
        },
    }.items()
    for space in " _"
}
EXPECTED_HEADERS = ("item", "image", "prompt", MESSAGES, *HEADER_ALIASES)


def column_roles(
    table: FileTable, metadata: Collection[str], problems: list[Problem], notices: list[Problem]
) -> list[Role]:
    """Returns each column's role, and adds what it finds to `problems` and `notices`."""
    columns, kept = list(table.frame.columns), set(map(name_key, metadata))
    roles: list[Role] = []
    for column in columns:
        try:
            role = (METADATA, column) if name_key(column) in kept else _role_of(column)
        except ValueError as error:
            problems.append(Problem(f"column {column!r}: {error}", table.file))
            role = (column.lower().partition(".")[0], column)
        if role in roles:
            twin = columns[roles.index(role)]
            problems.append(Problem(f"columns {twin!r} and {column!r} mean the same", table.file))
        roles.append(role)
    keys, taken = [name_key(column) for column in columns], []
    for header, role in HEADER_ALIASES.items():
        if header in keys and header not in kept and role not in roles:
            roles[keys.index(header)] = role
            taken.append(f"{quote(columns[keys.index(header)])} as {'.'.join(filter(None, role))}")
    if taken:
        message = f"columns were read by their names: {', '.join(taken)}."
        notices.append(Problem(message, table.file))
    _require_columns(table, {part for part, _ in roles})
    return roles


def _role_of(column: str) -> Role:
    name = column.lower()
    part, _, language = name.partition(".")
    if part in PROSE_COLUMNS:
        return part, language_tag(language) if language else ANY_LANGUAGE
    if name in ("item", "group", MESSAGES, *IMAGE_COLUMNS):
        return name, ""
    if part in (MESSAGES, *IMAGE_COLUMNS) and _LANGUAGE_SUFFIX.fullmatch(language):
        with suppress(ValueError):
            return part, language_tag(language)
    return METADATA, POOLS if name == POOLS else column


def can_be_metadata(column: str) -> bool:
    """Tells whether a column may be listed as metadata. Every table means the same by the rest."""
    name = name_key(column)
    is_fixed = name in ("item", "group", POOLS, *IMAGE_COLUMNS)
    return not is_fixed and name.partition(".")[0] not in PROSE_COLUMNS


def is_shown_by_name(column: str) -> bool:
    """Tells whether a column's name makes it a part of the item, where it is not listed."""
    return not can_be_metadata(column) or _role_of(column)[0] != METADATA


def _require_columns(table: FileTable, parts: set[str]) -> None:
    faults = []
    if "item" not in parts:
        faults.append("no column is named 'item'. Give that name to the column of ids")
    if parts.isdisjoint((*IMAGE_COLUMNS, *TEXT_COLUMNS)):
        faults.append(
            "no column is named 'image', 'prompt', 'messages' or 'response', so annotators would"
            " see nothing. Rename those that they should see; a translation is named like"
            " 'prompt.zh-Hans'"
        )
    if faults:
        found = f"The columns are {quote_all(table.frame.columns)}."
        raise InputError(Problem(f"{fault}. {found}", table.file) for fault in faults)
