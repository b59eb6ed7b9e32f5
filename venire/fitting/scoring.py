"""Scores new items with a fitted judge's file. It uses no database, and stores nothing."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from venire.encoders import Encoder, EncoderError
from venire.fitting.features import IMAGES, PARTS, Content, Judged, embed
from venire.fitting.file import Card, Embedding, JudgeFile, PoolJudge
from venire.fitting.new_items import Rows, read_contents, read_judged, read_names
from venire.fitting.scores import QuestionScorer, Score
from venire.problems import InputError
from venire.progress import Progress
from venire.spec.section import did_you_mean
from venire.tables.messages import quote_all

COLUMNS = [field.name for field in fields(Score)]
ITEMS_AT_ONCE = 1024


class FittedJudge:
    """A judge for each pool of a study, as `venire fit` made it."""

    def __init__(self, file: JudgeFile, folders: Sequence[Path] = ()) -> None:
        self.file, self._folders = file, folders

    @property
    def card(self) -> Card:
        """What it was fitted on, how good it is, and its limits. Print it to read it."""
        return self.file.card

    def score(
        self,
        items: Rows,
        judgments: Rows | None = None,
        *,
        pools: Collection[str] = (),
        max_width: float | None = None,
    ) -> pd.DataFrame:
        """Returns a row for each item, question and pool.

        `items` is an item table: its path, a DataFrame or a list of dictionaries. Outside a file,
        an image is a path, a file's bytes or a Pillow image. `judgments` has the scores of the
        judges that this one was fitted from, if any.
        """
        judged = self.read_judged(judgments)
        rows = self.scores(self.read_items(items), judged, pools=pools, max_width=max_width)
        return pd.DataFrame(map(vars, rows), columns=COLUMNS)

    def read_items(self, items: Rows, encoding: str = "", *, whole: bool = False) -> list[Content]:
        """Reads what it needs of the items, or else the `whole` of them."""
        if isinstance(items, str | PathLike) and not (whole or self.file.embeddings):
            return read_names(Path(items), encoding)
        listed = self.file.study.get("metadata_columns")
        return read_contents(
            items,
            with_images=whole or IMAGES in self.file.embeddings,
            encoding=encoding,
            metadata=map(str, listed if isinstance(listed, list) else ()),
        )

    def read_judged(self, judgments: Rows | None, encoding: str = "") -> Judged:
        """Reads judgments, and refuses them if they are of none of the judges that it needs."""
        if not (needed := self.file.judges):
            return {}
        judged = {} if judgments is None else read_judged(judgments, self.file.targets, encoding)
        if not needed.keys() & (given := {judge for judge, _ in judged}):
            found = f" The judgments given are by {quote_all(sorted(given))}." * bool(given)
            raise InputError(
                f"This judge needs judgments of the items by {quote_all(needed)}.{found}"
            )
        return judged

    def scores(
        self,
        contents: Sequence[Content],
        judged: Judged,
        *,
        pools: Collection[str] = (),
        max_width: float | None = None,
        progress: Progress = lambda *_: None,
    ) -> Iterator[Score]:
        """Yields the rows, item by item."""
        chosen = self.pools_named([pools] if isinstance(pools, str) else pools)
        blocks = {b: self._blocks[b] for pool in chosen.values() for b in pool.regions}
        for start in range(0, len(contents), ITEMS_AT_ONCE):
            some = contents[start : start + ITEMS_AT_ONCE]

            def show(
                step: str, done: int, total: int, start: int = start, size: int = len(some)
            ) -> None:
                progress(step, start + done * size // total, len(contents))

            features = embed(some, [pool.language for pool in chosen.values()], blocks, show)
            columns = [
                column
                for name, pool in chosen.items()
                for column in self._of_pool(name, some, judged, features[pool.language], max_width)
            ]
            for rows in zip(*columns, strict=True):
                for row in rows:
                    row.simulated = self.card.simulated
                    yield row

    def pools_named(self, names: Collection[str]) -> dict[str, PoolJudge]:
        """Returns these pools' judges, or with no names all of them."""
        known = self.file.pools
        for name in names:
            if name not in known:
                hint = did_you_mean(name, known)
                raise InputError(f"There is no judge for {name!r}{hint}, only {quote_all(known)}.")
        return {name: pool for name, pool in known.items() if name in names or not names}

    def _of_pool(
        self,
        name: str,
        contents: Sequence[Content],
        judged: Judged,
        embedded: dict[str, np.ndarray],
        max_width: float | None,
    ) -> Iterator[Iterator[Score]]:
        pool, unlike, features = self.file.pools[name], [""] * len(contents), {}
        shown = [content.parts(pool.language).keys() for content in contents]
        for block, region in pool.regions.items():
            shape, read = (len(contents), len(region.centre)), self._blocks[block][1]
            features[block] = rows = embedded.get(block, np.full(shape, np.nan))
            if rows.shape != shape:
                raise InputError(f"The judge's file is damaged: its encoder of {block} is another.")
            for place, is_far in enumerate(region.excludes(rows)):
                own = shown[place] & PARTS[block]
                if extra := sorted(own.difference(read)):
                    unlike[place] = f"no rated item had a column `{extra[0]}`"
                elif is_far:
                    unlike[place] = (
                        f"its {block.removesuffix('s')} is unlike those of the rated items"
                        if own
                        else f"it has no {block.removesuffix('s')}"
                    )
        names = [content.name for content in contents]
        for question, judge in pool.questions.items():
            confidence = self.card.confidence
            scorer = QuestionScorer(judge, question, name, self.file.targets, confidence, max_width)
            yield scorer.scores(names, judged, features, unlike)

    @cached_property
    def _blocks(self) -> dict[str, tuple[Encoder, list[str]]]:
        given = [Encoder.in_folder(folder) for folder in self._folders]
        found = {encoder.fingerprint: encoder for encoder in given}
        for stored in self.file.embeddings.values():
            if stored.fingerprint not in found:
                found[stored.fingerprint] = _find_encoder(stored)
        for encoder in given:
            if all(e.fingerprint != encoder.fingerprint for e in self.file.embeddings.values()):
                raise EncoderError(f"This judge was not fitted with the model in {encoder.name}.")
        return {b: (found[e.fingerprint], e.parts) for b, e in self.file.embeddings.items()}


def _find_encoder(stored: Embedding) -> Encoder:
    """Finds the very model that the judge was fitted with. Weights suit no other's embeddings."""
    try:
        if stored.is_folder:
            encoder = Encoder.in_folder(Path(stored.encoder))
        else:
            encoder = Encoder.named(stored.encoder, stored.revision)
    except EncoderError as error:
        raise EncoderError(f"{error} Name a folder with a copy of it, by --encoder.") from error
    if encoder.fingerprint != stored.fingerprint:
        raise EncoderError(
            f"The model {stored.encoder!r} has changed since this judge was fitted. Name a folder"
            " with the earlier one, by --encoder, or fit the judge again."
        )
    return encoder
