"""Searching, filtering and sorting a snapshot's items."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from venire.accounts.access import Access, Right
from venire.analytics.models import Snapshot
from venire.annotation.models import Item
from venire.item_browser.summaries import column_of
from venire.problems import InputError

SORTS = ("table", "contested", "error")


@dataclass(frozen=True)
class ItemQuery:
    question: str = ""
    search: str = ""
    where: Sequence[str] = ()
    """Each like a slice, as in "domain=food"."""
    contested: bool = False
    sort: str = "table"
    judge: str = ""
    pool: str = ""


class ItemBrowser:
    """The items that match a query. A regional lead sees their own pool, and no judge or gap."""

    def __init__(self, access: Access, snapshot: Snapshot, query: ItemQuery) -> None:
        if query.contested or query.sort != "table":
            access.require(Right.SEE_ALL)
        self._snapshot, self._query, self._compare = snapshot, query, access.allows(Right.SEE_ALL)
        self._outline = snapshot.read_json("items/outline")
        self.pools = [pool.name for pool in access.pools]
        self.has_many_pools: bool = self._outline.get("has_many_pools", False)
        self.questions: list[str] = self._outline["questions"]
        self.filters: dict[str, list[str]] = self._outline["filters"]
        self.judges: list[str] = self._outline["judges"] if self._compare else []
        self.question = _choose("question", query.question, self.questions)
        self.judge = _choose("judge", query.judge, self.judges)
        self.pool = _choose("pool", query.pool, self.pools)
        if query.sort == "error" and not self.judge:
            raise InputError("No judge has answered yet, so there is no error to sort by.")
        self._figures = (
            snapshot.read_frame(f"figures/{self.question}") if self.question else pd.DataFrame()
        )
        self.has_simulated = bool(
            set(self._outline["simulated_pools"]) & set(self.pools)
            or set(self._outline["simulated_judges"]) & set(self.judges)
        )
        #: What a mean is, where the answers are labels.
        self.coding: str = self._outline["codings"].get(self.question, "")
        self._errors = self._judge_errors()
        #: The ids of the items that match, in order.
        self.ids: list[int] = self._sorted(self._matching()).tolist()

    def summaries(self, ids: list[int]) -> list[tuple[Item, dict[str, Any]]]:
        """Returns each item with its figures, which the serializer `ItemSummary` describes."""
        items = Item.objects.in_bulk(ids)
        figures = self._figures.reindex(ids).assign(error=self._errors.reindex(ids))
        rows = figures.astype(object).where(figures.notna(), None).to_dict("index")
        return [(items[pk], self._summary(rows[pk])) for pk in ids if pk in items]

    def _summary(self, row: dict[Any, Any]) -> dict[str, Any]:
        gap = None
        if self._compare and row.get("gap") is not None:
            gap = {key: row[key] for key in ("pool", "versus", "label")}
            gap |= {"size": row["gap"], "contested": row["contested"]}
        return {
            "question": self.question,
            "pools": [self._score("pool", name, row) for name in self.pools],
            "judges": [self._score("judge", name, row) for name in self.judges],
            "gap": gap,
            "error": row["error"],
        }

    def _score(self, kind: str, name: str, row: dict[Any, Any]) -> dict[str, Any]:
        mean, majority, n = (row.get(column_of(kind, name, f)) for f in ("mean", "majority", "n"))
        return {
            "name": name,
            "mean": mean,
            "majority": majority or "",
            "n": int(n or 0) if kind == "pool" else int(majority is not None),
            "simulated": name in self._outline[f"simulated_{kind}s"],
        }

    def _column(self, name: str) -> pd.Series:
        return self._figures.get(name, pd.Series(index=self._figures.index, dtype=float))

    def _judge_errors(self) -> pd.Series:
        """Returns the judge's signed error on each item; for unordered labels, 1 for a miss."""
        mean, label, pool_mean, majority = (
            self._column(column_of(kind, name, figure))
            for kind, name in (("judge", self.judge), ("pool", self.pool))
            for figure in ("mean", "majority")
        )
        if mean.notna().any() or label.isna().all() or majority.isna().all():
            return mean - pool_mean
        return (label != majority).astype(float).where(label.notna() & (majority > ""))

    def _matching(self) -> pd.Index:
        items = self._snapshot.read_frame("items")
        keep = pd.Series(True, items.index)
        for wanted in self._query.where:
            column = next((name for name in self.filters if wanted.startswith(f"{name}=")), None)
            if column is None:
                names = ", ".join(self.filters) or "none"
                raise InputError(f"{wanted!r} is not like column=value. The columns: {names}.")
            keep &= items[column] == wanted.removeprefix(f"{column}=")
        if words := self._query.search.casefold().split():
            texts = self._snapshot.read_frame("items/words")["words"]
            for word in words:
                keep &= texts.str.contains(word, regex=False).reindex(keep.index, fill_value=False)
        if self._query.contested:
            keep &= self._column("contested").reindex(keep.index).eq(True)
        return keep.index[keep]

    def _sorted(self, ids: pd.Index) -> pd.Index:
        """Sorts the ids by their figure, largest first, and puts those without one last."""
        if self._query.sort == "table":
            return ids
        keys = {"error": self._errors}
        if self._query.sort == "contested":
            keys = {name: self._column(name).astype(float) for name in ("contested", "gap")}
        sizes = pd.DataFrame(keys).reindex(ids).abs().round(9)
        return sizes.sort_values(list(keys), ascending=False, kind="stable").index


def _choose(what: str, name: str, names: Sequence[str]) -> str:
    """Returns the name that was asked for, or else the first."""
    if name and name not in names:
        raise InputError(f"There is no {what} {name!r}. Choose from: {', '.join(names) or 'none'}.")
    return name or next(iter(names), "")
