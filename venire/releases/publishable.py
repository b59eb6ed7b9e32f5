"""What may be published of a frozen study. Columns are listed, so that a new one stays private."""

import hashlib
import secrets
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from venire.analytics.study_report import JUDGMENT_COLUMNS
from venire.annotation.models import Rating
from venire.annotation.people.redaction import REMOVED, Redactor, map_strings
from venire.judges.models import Judgment
from venire.problems import InputError
from venire.releases.bundle import DATA, REQUIRED_COLUMNS
from venire.releases.demographics import Person
from venire.releases.frozen_study import FrozenStudy
from venire.spec.study.items import IMAGE_COLUMNS
from venire.spec.study.schema import StudySpec
from venire.tables.judgments import JUDGE_COLUMNS

RATING_COLUMNS = [*REQUIRED_COLUMNS["ratings"], "language", "form_version", "shown_first"]
JUDGMENT_KEYS = ["item", "judge", "question"]
JUDGMENT_DETAILS = ["valid_mass", "method", "version", "prompt", "reply"]
# Cells that other cells refer to.
NAMING_COLUMNS = ("item", "group", "system", "source_item", *IMAGE_COLUMNS)
PROSE_KEYS = ("title", "instructions", "consent", "strings", "care")


class Publishable:
    def __init__(self, frozen: FrozenStudy, *, with_free_text: bool) -> None:
        self._frozen, self._with_free_text = frozen, with_free_text
        panels = [pool.panel for pool in frozen.study.spec.pools if pool.panel]
        codes = [
            c for panel in panels for c in (*panel.codes.values(), *panel.return_urls.values())
        ]
        self.redactor = Redactor({*frozen.secrets, *codes} - set(self._names()), codes)

    def _names(self) -> Iterator[str]:
        """Yields the public names, which stay even if an imported annotator has the same one."""
        inputs = self._frozen.inputs
        yield from (*inputs.pools, *inputs.question_texts, *self._frozen.images)
        yield from self.judges().astype(str).to_numpy().ravel()

    @cached_property
    def _given(self) -> pd.DataFrame:
        ratings, fields = self._frozen.ratings, self._frozen.study.spec.form.fields
        kept = [name for name, field in fields.items() if field.options or self._with_free_text]
        is_current = ratings["status"] != Rating.Status.SUPERSEDED
        return ratings.loc[is_current & ratings["question"].isin(kept), RATING_COLUMNS]

    @cached_property
    def _new_names(self) -> dict[tuple[str, str], str]:
        """A random name for each annotator, kept nowhere: pseudonyms are on the payment list."""
        raters = _raters_in(self._given)
        secrets.SystemRandom().shuffle(raters)
        digits = max(3, len(str(len(raters))))
        return {rater: f"r{number:0{digits}}" for number, rater in enumerate(raters, 1)}

    @cached_property
    def counted_people(self) -> list[Person]:
        counted = self._given[self._given["status"] == Rating.Status.COUNTED]
        return [self._frozen.people[rater] for rater in _raters_in(counted)]

    def ratings(self) -> pd.DataFrame:
        """Returns the ratings, sorted, because the stored order tells who rated when."""
        given, fields = self._given, self._frozen.study.spec.form.fields
        raters = zip(given["pool"].tolist(), given["rater"].tolist(), strict=True)
        given = given.assign(rater=[self._new_names[rater] for rater in raters])
        is_text = given["question"].isin([name for name in fields if not fields[name].options])
        if is_text.any():
            given["value"] = given["value"].astype(object)
            given.loc[is_text, "value"] = [
                self.redactor.free_text(str(text)) for text in given.loc[is_text, "value"]
            ]
        return given.sort_values(["item", "pool", "rater", "question", "status"])

    def raters(self, attribute: str, cells: Mapping[int, str]) -> pd.DataFrame:
        people = self._frozen.people
        rows = [
            (name, key[0], cells.get(people[key].id, "")) for key, name in self._new_names.items()
        ]
        table = pd.DataFrame(sorted(rows), columns=["rater", "pool", attribute])
        return table if attribute else table[["rater", "pool"]]

    def judgments(self) -> pd.DataFrame:
        scored = self._frozen.inputs.judgments
        if scored is None:
            return pd.DataFrame(columns=[*JUDGMENT_COLUMNS, *JUDGMENT_DETAILS])
        details = self._frozen.judgments[[*JUDGMENT_KEYS, *JUDGMENT_DETAILS]]
        table = scored.merge(details, how="left", on=JUDGMENT_KEYS)
        # A provider's error message can name an account, a key or a private address.
        table["reply"] = table["reply"].where(table["status"] != Judgment.Status.ERROR, "")
        for column in ("prompt", "reply"):
            table[column] = table[column].fillna("").map(self._without_guidance)
            table[column] = table[column].map(self.redactor.text)
        return table.astype({"valid_mass": float, "version": "Int64"}).sort_values(JUDGMENT_KEYS)

    @cached_property
    def _private_guidance(self) -> list[str]:
        """The guidance that may retell what annotators wrote. It is left out if their words are."""
        spec = self._frozen.study.spec
        texts = {
            text
            for judge in spec.judges
            if judge.guidance and judge.guidance.learned_from and not self._with_free_text
            for question, text in judge.guidance.questions.items()
            if f"{question}.rationale" in spec.form.fields
        }
        return sorted(texts, key=len, reverse=True)

    def _without_guidance(self, text: str) -> str:
        for private in self._private_guidance:
            text = text.replace(private, REMOVED)
        return text

    def judges(self) -> pd.DataFrame:
        judges = _or_empty(self._frozen.inputs.judges, ["judge", *JUDGE_COLUMNS])
        return judges.fillna(dict.fromkeys(JUDGE_COLUMNS, ""))

    def norms(self) -> pd.DataFrame:
        return _or_empty(self._frozen.inputs.norms, REQUIRED_COLUMNS["norms"])

    def picked_items(self) -> pd.DataFrame:
        return self._frozen.gaps[list(REQUIRED_COLUMNS["picked_items"])]

    def items(self, files: Mapping[str, Mapping[str, str]]) -> pd.DataFrame:
        """Returns the item table, pointing at each item's image `files` in the bundle."""
        items = _or_empty(self._frozen.inputs.items, REQUIRED_COLUMNS["items"]).copy()
        for column in set(items.columns) - set(NAMING_COLUMNS):
            items[column] = items[column].map(self.redactor.text)
        for column in sorted({column for own in files.values() for column in own}):
            items[column] = [files[item].get(column, "") for item in items["item"]]
        return items

    def write_images(self, folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
        """Writes the images, named by content: a camera's file name or folder says too much."""
        for item, images in self._frozen.images.items():
            files = {}
            for column, image in images.items():
                try:
                    ending, content = image.download()
                except FileNotFoundError as error:
                    message = f"The image of item {item!r} has gone since the release began."
                    raise InputError(f"{message} Make the release again.") from error
                files[column] = f"images/{hashlib.sha256(content).hexdigest()[:20]}{ending}"
                (folder / DATA / "images").mkdir(parents=True, exist_ok=True)
                (folder / DATA / files[column]).write_bytes(content)
            yield item, files

    @cached_property
    def judge_files(self) -> dict[str, tuple[str, str]]:
        """Each judge file's path in the bundle and its text, by the path that was typed."""
        files = sorted(self._frozen.study.judge_files.items())
        return {
            typed: (f"judge_files/{number}.txt", self.redactor.text(text))
            for number, (typed, text) in enumerate(files, 1)
        }

    @cached_property
    def spec(self) -> StudySpec:
        """The study file without panels and their codes, the answers to checks, and the budget."""
        data = self._frozen.study.spec.model_dump(mode="json")
        data |= {key: map_strings(data[key], self.redactor.prose) for key in PROSE_KEYS}
        data |= {"items": "items.csv", "items_encoding": "", "checks": [], "budget": None}
        for pool in data["pools"]:
            pool["panel"] = None
        moved = {typed: path for typed, (path, _) in self.judge_files.items()}
        for judge in data["judges"]:
            judge["template"] = moved.get(judge["template"], "")
            if guidance := judge["guidance"]:
                guidance["questions"] = map_strings(guidance["questions"], self._without_guidance)
            if notes := judge["notes"]:
                notes["files"] = [moved.get(file, file) for file in notes["files"]]
        return StudySpec.model_validate(map_strings(data, self.redactor.text))


def _raters_in(ratings: pd.DataFrame) -> list[tuple[str, str]]:
    return list(ratings[["pool", "rater"]].drop_duplicates().itertuples(index=False, name=None))


def _or_empty(table: pd.DataFrame | None, columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(columns=list(columns)) if table is None else table
