"""The responses as an item table in which no id, column or order says whose they are."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from venire.judges.folders import write_csv
from venire.judges.providers.base import Reply
from venire.spec.questions.reasoning import without_reasoning
from venire.spec.study.items import IMAGE_COLUMNS, text_cells
from venire.stats.systems import NO_RESPONSE, SOURCE, SYSTEM
from venire.systems.journal import Journal
from venire.systems.prompts import GenerationSettings, Prompt

ITEMS_FILE, KEY_FILE = "items.csv", "key.csv"
ITEMS_LISTED = 5
# A response is never edited, so one that introduces itself can only be pointed out.
MODEL_NAMES = re.compile(
    r"(?<![a-z])(chatgpt|gpt-?\d|openai|claude|anthropic|gemini|llama|qwen|deepseek|mistral)"
    r"(?![a-z])",
    re.IGNORECASE,
)


def write_item_table(
    folder: Path,
    prompts: Sequence[Prompt],
    settings: GenerationSettings,
    journal: Journal,
    *,
    pairs: bool,
) -> list[str]:
    """Writes the items and the key to their systems, and returns the lines of a summary."""
    endings = {model: Counter[str]() for model in settings.models}
    systems = {model: f"system-{journal.secret_hash(model)[:6]}" for model in settings.models}
    rows = []
    for prompt in prompts:
        shared, own = _shared_cells(prompt, folder), []
        for sample in range(settings.samples):
            models = {prompt.key(model, sample, settings): model for model in settings.models}
            replies = {key: journal.replies[key] for key in models if key in journal.replies}
            for key, reply in replies.items():
                endings[models[key]][_ending(reply)] += 1
            for shown in combinations(sorted(replies, key=journal.secret_hash), 2 if pairs else 1):
                row = {"item": f"r{journal.secret_hash(*shown)[:15]}", **shared}
                for side, key in zip(("", "_b"), shown, strict=False):
                    row[f"response{side}"] = _text(replies[key]) or NO_RESPONSE
                    row[f"{SYSTEM}{side}"] = systems[models[key]]
                    row[f"ending{side}"] = _ending(replies[key])
                own.append(row)
        rows += sorted(own, key=lambda row: row["item"])
    columns = list(dict.fromkeys(column for row in rows for column in row)) or ["item"]
    write_csv(folder / ITEMS_FILE, columns, [[row.get(c, "") for c in columns] for row in rows])
    key_rows = [(code, m, settings.temperature, settings.max_tokens) for m, code in systems.items()]
    write_csv(folder / KEY_FILE, [SYSTEM, "model", "temperature", "max_tokens"], key_rows)
    return list(_summary(folder, rows, endings))


def _summary(
    folder: Path, rows: list[dict[str, str]], endings: dict[str, Counter[str]]
) -> Iterator[str]:
    for model, counts in endings.items():
        listed = ", ".join(f"{count:,} {ending}" for ending, count in sorted(counts.items()))
        yield f"{model}: {listed or 'no responses'}."
    if any(counts["empty"] for counts in endings.values()):
        yield "An empty response is in the table as [no response], and counts against its system."
    texts = {row["item"]: f"{row['response']} {row.get('response_b', '')}" for row in rows}
    if named := [item for item, text in texts.items() if MODEL_NAMES.search(text)]:
        examples = ", ".join(named[:ITEMS_LISTED])
        yield f"Items that name a model, and may give it away: {len(named):,} ({examples})."
    yield f"Items in {folder / ITEMS_FILE}: {len(rows):,}. {KEY_FILE} says which system is which."


def _text(reply: Reply) -> str:
    """Returns the reply without hidden reasoning, which gives the model away."""
    text = without_reasoning(reply.text)
    text = text.encode(errors="replace").decode().replace("\0", "").strip()
    return text if any(char.isprintable() and char != " " for char in text) else ""


def _ending(reply: Reply) -> str:
    return reply.ending if _text(reply) else "empty"


def _shared_cells(prompt: Prompt, folder: Path) -> dict[str, str]:
    item = prompt.item
    cells = {"group": item.group or item.name}
    for column, image in zip(IMAGE_COLUMNS, prompt.images, strict=False):
        cells[column] = image.copied_into(folder).path.relative_to(folder).as_posix()
    return cells | text_cells(item.texts) | {SOURCE: item.name} | item.metadata
