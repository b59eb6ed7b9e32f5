"""The items on which two pools differ by more than noise and their uses of the scale."""

import numpy as np

from venire.analytics.report.blocks import Gallery, GalleryItem
from venire.analytics.report.embedded_files import data_url, thumbnail
from venire.analytics.report.figures import Figure
from venire.analytics.report.pools_and_judges import SIMULATED_NOTE, PoolOrJudge
from venire.analytics.report.question import Question, records
from venire.analytics.report.tables import SHOWN_ROWS, Column, Entry, ReportTable
from venire.analytics.report.text import bidi_safe, shortened

GALLERY_ITEMS = 6
MAX_ROWS = 1000
PROMPT_WIDTH = 120
SELECTED = "They were picked for their gaps, so those gaps are overstated."


def contested_gallery(question: Question, pool: PoolOrJudge, versus: PoolOrJudge) -> list[Gallery]:
    if (found := question.contested(pool, versus)).empty:
        return []
    items, widest = [], np.argsort(-np.abs(found["gap"].to_numpy()), kind="stable")
    for row in records(found.take(widest[:GALLERY_ITEMS])):
        item, label, means = row["item"], row["label"], (row["pool_mean"], row["versus_mean"])
        figures = [f"{mean:.0%}" if label else Figure("", mean).number for mean in means]
        items.append(
            GalleryItem(
                item=bidi_safe(item),
                url=question.inputs.item_url(item),
                prompt=shortened(bidi_safe(question.inputs.item_texts(item)[0]), PROMPT_WIDTH),
                image=_image(question, item),
                answer=question.answer_label(label),
                figures=list(zip((pool, versus), figures, strict=True)),
            )
        )
    simulated = bool(pool.simulated or versus.simulated)
    measure = "share" if items[0].answer else "mean"
    which = (
        f"The {GALLERY_ITEMS} widest of {len(found):,}" if len(found) > GALLERY_ITEMS else "Items"
    )
    caption = (
        f"{which} that pass a test with false discoveries held to 5%, with each pool's {measure}. "
    )
    caption += SELECTED
    title = f"Contested items: {pool} and {versus}"
    return [Gallery(title, caption + f" {SIMULATED_NOTE}" * simulated, items, simulated)]


def contested_table(question: Question) -> list[ReportTable]:
    found = question.table("contested").sort_values("q", kind="stable")
    if found.empty:
        return []
    labelled = bool(found["label"].any())
    names = {"pool": "Pool", "versus": "Versus", "item": "Item"}
    names |= {"label": "Answer"} if labelled else {}
    kind = "Share" if labelled else "Mean"
    figures = {"pool_mean": f"{kind} in pool", "versus_mean": f"{kind} in other", "gap": "Gap"}
    figures["q"] = "q"
    rows: list[list[Entry]] = [
        [
            *(question.pool(row[key]) for key in ("pool", "versus")),
            *(row[key] for key in list(names)[2:]),
            *(Figure(key, row[key]) for key in figures),
        ]
        for row in records(found.head(MAX_ROWS))
    ]
    caption = f"Items with q of 0.05 or less, surest first. {SELECTED}"
    if len(found) > MAX_ROWS:
        caption += f" Limited to {MAX_ROWS:,} of {len(found):,}."
    columns = [Column(*pair) for pair in (names | figures).items()]
    links = {item: question.inputs.item_url(item) for item in found["item"].head(SHOWN_ROWS)}
    title = "Contested items"
    return [ReportTable(question.name, title, caption, columns, rows, folded=True, item_urls=links)]


def _image(question: Question, item: str) -> str:
    small = thumbnail(question.inputs.image(item)) if question.inputs.image else None
    return data_url("image/jpeg", small) if small else ""
