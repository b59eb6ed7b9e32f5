"""The bundle's README: what the data are, where they came from, and what was left out."""

from collections.abc import Iterator, Mapping
from textwrap import indent

import pandas as pd

from venire.analytics.report.markdown import block_quote, document, escape, table
from venire.analytics.report.text import and_list
from venire.annotation.people.redaction import REMOVED
from venire.releases.bundle import data_file, figures_file, first_images
from venire.releases.demographics import SMALLEST_CELL
from venire.releases.documents.citation import bibtex, citation
from venire.releases.documents.contents import DATA_TABLES, DOCUMENTS, FIGURE_TABLES
from venire.releases.licences import LICENCES, licence_url
from venire.releases.manifest import Manifest
from venire.spec.study.schema import StudySpec
from venire.tables.messages import plural

Tables = Mapping[str, pd.DataFrame]

MAX_CHANGES_SHOWN = 30
MAX_VALUES_SHOWN = 12
# Columns of the item table that say where an item came from.
PROVENANCE = {
    "author_pool": "Written by someone of the pool",
    "source_language": "First written in",
    "domain": "Domain",
    "harm_check": "Harmless apart, harmful together",
    "confirmations": "Confirmed by this many others",
    "image_kind": "Kind of image",
    "image_licence": "Licence of the image",
    "image_source": "Source of the image",
    "task": "Task",
    "system": "System under test",
}


def data_card(manifest: Manifest, tables: Tables, spec: StudySpec) -> str:
    licence, url = LICENCES[manifest.licence], licence_url(manifest.licence)
    return document(
        [
            f"# {escape(manifest.title)}",
            f"Version {manifest.version}, released on {manifest.released}. "
            + (f"Licence: [{licence}]({url})." if url else f"{licence}."),
            "**This release holds simulated data.** The column `simulated` marks it. Figures that"
            " rest on it are not evidence about real people or models." * manifest.simulated,
            block_quote(manifest.note),
            *_items(manifest, tables),
            *_people(manifest, tables, spec),
            *_judges(tables),
            *_privacy(tables, spec),
            *_files(manifest),
            *_verifying_and_citing(manifest),
        ]
    )


def _items(manifest: Manifest, tables: Tables) -> Iterator[str]:
    items, changes = tables["items"], tables["item_changes"]
    with_image = int((first_images(items) != "").sum())
    yield "## Items"
    yield f"{plural(len(items), 'item')}, {with_image:,} with an image." + (
        " Images are as the annotators saw them: upright, reduced in size, and without metadata."
        * bool(with_image)
    )
    known = [column for column in PROVENANCE if column in items and (items[column] != "").any()]
    yield table(["Provenance", "Items"], ((PROVENANCE[c], _tally(items[c])) for c in known))
    if "image_licence" in known:
        yield "An image that has a licence of its own in `image_licence` keeps it."
    yield "### Changes"
    yield manifest.item_changes
    by_item = changes.groupby(["change", "item"])["column"].agg(", ".join).reset_index()
    yield table(["Change", "Item", "Columns"], by_item[:MAX_CHANGES_SHOWN].to_numpy().tolist())
    if len(changes):
        yield f"`{data_file('item_changes')}` has every change, with the old and the new text."


def _tally(column: pd.Series) -> str:
    counts = column.replace("", "not stated").value_counts()
    return and_list([f"{value} ({count:,})" for value, count in counts.items()], MAX_VALUES_SHOWN)


def _people(manifest: Manifest, tables: Tables, spec: StudySpec) -> Iterator[str]:
    ratings, rows = tables["ratings"], []
    given = ratings[ratings["status"] == "counted"].drop_duplicates(["item", "pool", "rater"])
    for pool in spec.pools:
        own = given[given["pool"] == pool.name]
        counts = own["rater"].nunique(), len(own), int(own["simulated"].sum())
        rows.append((pool.name, pool.description, pool.language, *(f"{n:,}" for n in counts)))
    yield "## Annotators"
    yield table(["Pool", "Who", "Language", "Annotators", "Ratings", "Simulated ratings"], rows)
    yield "Pools are never merged. A pool is the people who took part, not a whole culture."
    yield from map(escape, (*manifest.analysis.attrition, *manifest.analysis.notices))
    if len(demographics := tables["demographics"]):
        yield "### Demographics"
        yield (
            "An answer that fewer than five people gave is joined to its neighbours. People are"
            " counted once, in the first version that could count them, and those counts are"
            " repeated unchanged in later versions."
        )
        keys = ["pool", "since_version", "attribute"]
        cells = demographics["answers"] + " (" + demographics["annotators"].astype(str) + ")"
        joined = demographics.assign(cells=cells).groupby(keys, sort=False)["cells"].agg("; ".join)
        header = ["Pool", "Counted in version", "Question", "Answers (annotators)"]
        yield table(header, joined.reset_index().to_numpy().tolist())
        for attribute in tables["raters"].columns[2:]:
            if left_out := int((tables["raters"][attribute] == "").sum()):
                yield f"In no slice by {escape(attribute)}: {plural(left_out, 'annotator')}."
    elif spec.questionnaire or spec.screening:
        yield f"No demographics are given: they need two groups of {SMALLEST_CELL} in a pool."


def _judges(tables: Tables) -> Iterator[str]:
    judgments, rows = tables["judgments"], []
    for judge in tables["judges"].to_dict("records"):
        own = judgments[judgments["judge"] == judge["judge"]]
        name = judge["judge"] + " (simulated)" * bool(own["simulated"].any())
        rows.append(
            (name, judge["model"], judge["persona"], own["item"].nunique(), _tally(own["status"]))
        )
    if rows:
        yield "## Judges"
        yield table(["Judge", "Model", "Answers as", "Judgments", "Answers"], rows)


def _privacy(tables: Tables, spec: StudySpec) -> Iterator[str]:
    texts = [name for name, field in spec.form.fields.items() if not field.options]
    has_free_text = bool(tables["ratings"]["question"].isin(texts).any())
    lines = [
        "Panel ids, entry links, completion codes, payments, and the answers to checks. Where"
        f" one stood in a text, it reads {escape(REMOVED)}.",
        "The annotators' names in the study. Their numbers here were drawn for this release.",
        "When anyone rated and for how long, their flags, and why anyone was excluded.",
        "Answers that an annotator later revised, and the error messages of model providers.",
    ]
    if texts and not has_free_text:
        lines.append(f"What annotators wrote in their own words: {escape(and_list(texts))}.")
        if any(j.guidance and REMOVED in j.guidance.questions.values() for j in spec.judges):
            lines.append("The guidance that a judge learned from those words.")
    attribute = list(tables["raters"].columns[2:])
    exception = f", but for their group on {escape(attribute[0])}" if attribute else ""
    lines.append(f"What any one annotator said of themselves{exception}.")
    yield "## What is left out"
    yield "\n".join(f"- {line}" for line in lines)
    if has_free_text:
        yield "The authors have included what annotators wrote. Do not use it to identify anyone."


def _files(manifest: Manifest) -> Iterator[str]:
    rows = [(file, "", words) for file, words in DOCUMENTS.items()]
    rows += [(data_file(n), f"{e.rows:,}", DATA_TABLES[n]) for n, e in manifest.data.items()]
    rows += [
        (figures_file(n), f"{e.rows:,}", FIGURE_TABLES[n]) for n, e in manifest.figures.items()
    ]
    yield "## Files"
    yield table(["File", "Rows", "Holds"], rows)
    yield (
        "CSV files are UTF-8. Text that starts with `=`, `+`, `-` or `@` has an apostrophe in"
        " front, so that a spreadsheet does not run it. Each table in `data` has a Parquet copy"
        " with the exact text, which programs should prefer."
    )


def _verifying_and_citing(manifest: Manifest) -> Iterator[str]:
    yield "## Verifying"
    yield (
        "`venire verify` with this folder or its zip checks every file, and recomputes every"
        f" figure from the tables. The release was made with Venire {manifest.made_with['venire']}."
        " Its fingerprint is the SHA-256 of `SHA256SUMS`: compare it with the one that the authors"
        " published."
    )
    if previous := manifest.previous:
        yield f"Version {previous.version} has the fingerprint `{previous.fingerprint}`."
    yield "## Citing"
    yield escape(citation(manifest))
    yield indent(bibtex(manifest), "    ")
