"""A stored study's missing and outdated translations, which keep it from opening."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from venire.annotation.models import Item, OutdatedTranslation, Study
from venire.annotation.stored_items import stored_items
from venire.problems import InputError, Problem
from venire.spec.study.items import ImageSource, ItemSpec
from venire.spec.study.schema import StudySpec
from venire.spec.study.translations import Gap, Outdated, translation_gaps

MAX_NAMED = 5
_NO_FILE = Path()


def table_items(items: Iterable[Item]) -> list[ItemSpec]:
    """Returns the item table's items. Written ones go only to the pools that can read them."""
    return [
        ItemSpec(item.name, 0, "", _sources(item.images_json), item.texts, item.metadata)
        for item in items
        if item.in_study_file
    ]


def _sources(images_json: list[dict[str, Any]]) -> list[ImageSource]:
    return [ImageSource(_NO_FILE, "", i["digest"], i.get("column", "")) for i in images_json]


def stored_outdated(study: Study) -> Outdated:
    rows = study.outdated_translations.values_list("place", "language", "translated_from")
    return {(place, language): original for place, language, original in rows}


def store_outdated(study: Study, outdated: Outdated) -> None:
    if outdated != stored_outdated(study):
        study.outdated_translations.all().delete()
        rows = (
            OutdatedTranslation(study=study, place=place, language=language, translated_from=text)
            for (place, language), text in outdated.items()
        )
        OutdatedTranslation.objects.bulk_create(rows, batch_size=500)


def stored_gaps(study: Study) -> list[Gap]:
    return gaps_among(study, stored_items(study))


def gaps_among(study: Study, items: Iterable[Item]) -> list[Gap]:
    """Returns what `stored_gaps` does, for a caller that has read the items already."""
    return translation_gaps(study.spec, table_items(items), stored_outdated(study))


def require_translated(study: Study, gaps: Iterable[Gap]) -> None:
    blocking = [gap for gap in gaps if gap.blocks(study.spec)]
    if blocking:
        raise InputError(Problem(cause) for _, cause in explain_gaps(study.spec, blocking))


def explain_gaps(spec: StudySpec, gaps: Sequence[Gap]) -> Iterator[tuple[Gap, str]]:
    """Says for each language why its pools cannot be open. The first gap gives the place."""
    for language, grouped in groupby(gaps, lambda gap: gap.language):
        own = list(grouped)
        pools = " and ".join(repr(pool.name) for pool in spec.pools if pool.language == language)
        lacks = [
            f"{state} in {language}: {_listed(found)}"
            for state in ("missing", "outdated")
            if (found := [gap for gap in own if gap.state == state])
        ]
        ways = ["Translate them"]
        if any(gap.state == "outdated" for gap in own):
            ways.append("say that they are still right (`keep_translations`)")
        if not any(gap.path[0] == "consent" for gap in own):
            ways.append("choose `language_fallback`")
        cause = f"These texts are {'; and '.join(lacks)}. {', or '.join(ways)}."
        noun = "Pools" if " " in pools else "Pool"
        yield own[0], f"{noun} {pools} cannot be open untranslated. {cause}"


def _listed(gaps: Sequence[Gap]) -> str:
    more = len(gaps) - MAX_NAMED
    return ", ".join(map(str, gaps[:MAX_NAMED])) + f" and {more:,} more" * (more > 0)
