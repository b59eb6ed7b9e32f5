"""One study on a server."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal
from urllib.parse import quote

import pandas as pd

from venire.client.connection import API, Connection, path_in
from venire.client.errors import JudgeStoppedError, VenireError, as_client_errors
from venire.client.frames import ANSWER_TABLES, read_parquet, to_parquet
from venire.notebook import ReportPage

ACTIVE = {"running", "waiting"}
RUN_COLUMNS = ["judge", "state", "done", "total", "failed", "spent"]


@dataclass(frozen=True)
class ImportSummary:
    """What an import did. `number` is None if it changed nothing and left no record."""

    number: int | None
    added: int
    revised: int
    unchanged: int
    notices: list[str]


class Study:
    """A study, as `Client.study` and `Client.create_study` return it. It keeps no data."""

    def __init__(self, api: Connection, name: str) -> None:
        self.name, self._api, self._path = name, api, f"studies/{quote(name, safe='')}/"

    def __repr__(self) -> str:
        return f"<Study {self.name!r} at {self._api.url}>"

    def summary(self) -> dict[str, Any]:
        """Returns the title, the state, the number of items, the pools and the questions."""
        return dict(self._api.json("GET", self._path))

    def ratings(self, **filters: Any) -> pd.DataFrame:
        """Returns a row for each answer that counts. `status="all"` adds the others."""
        return self.table("ratings", **filters)

    def judgments(self, **filters: Any) -> pd.DataFrame:
        """Returns a row for each judge, item and question. A failed one has no value."""
        return self.table("judgments", **filters)

    def items(self, **filters: Any) -> pd.DataFrame:
        """Returns the item table, with `messages` as lists and each image as its name."""
        return self.table("items", **filters)

    def results(self, **filters: Any) -> pd.DataFrame:
        """Returns every figure of the report. `by` names columns to slice by."""
        return self.table("results", **filters)

    def decisions(self, **filters: Any) -> pd.DataFrame:
        """Returns which judge can stand in for which pool, on each question."""
        return self.table("decisions", **filters)

    def table(self, name: str, **filters: Any) -> pd.DataFrame:
        """Returns any table that can be exported. A filter is one value or a list of them."""
        response = self._api.current(f"{self._path}{name}/", {**filters, "format": "parquet"})
        answers = self.summary()["answers"] if name in ANSWER_TABLES else {}
        numeric = [q for q, values in answers.items() if values and not isinstance(values[0], str)]
        return read_parquet(response.content, name, numeric)

    def report(
        self,
        by: str | Sequence[str] = (),
        *,
        with_excluded: bool = False,
        compare: Sequence[str] = (),
    ) -> ReportPage:
        """Returns the report, which displays itself in a notebook and can be saved."""
        params = {"by": by or None, "with_excluded": with_excluded, "compare": compare or None}
        return ReportPage(self.name, self._api.current(f"{self._path}report/", params).text)

    def set_state(
        self, state: Literal["pilot", "open", "paused", "closed"], *, pilot_items: int | None = None
    ) -> None:
        """Pilots, opens, pauses or closes the study. Nobody can rate a draft."""
        size = {} if pilot_items is None else {"pilot_items": pilot_items}
        self.request("PUT", "state/", json={"state": state, **size})

    def progress(self) -> pd.DataFrame:
        """Returns how far each pool has come, and the time and cost that are left."""
        pools = pd.DataFrame(self.request("GET", "progress/")["results"]).drop(columns="entry_link")
        return pools.astype(dict.fromkeys(pools.columns[pools.isna().all()], "float"))

    def entry_links(self) -> dict[str, str]:
        """Returns the link at which each pool's annotators join."""
        pools = self.request("GET", "progress/")["results"]
        if not all(pool["entry_link"] for pool in pools):
            message = "Entry links need a role that may run the pool, and the scope `people`."
            raise VenireError(message, "forbidden")
        if self.summary()["state"] == "draft":
            self._api.console.notes(['The links work once you call set_state("open").'])
        return {pool["pool"]: pool["entry_link"] for pool in pools}

    def import_ratings(self, ratings: pd.DataFrame, **options: Any) -> ImportSummary:
        """Stores ratings or norms, all or none. The options are those of `venire import`."""
        return self._import("ratings", ratings, options)

    def import_judgments(self, judgments: pd.DataFrame, **options: Any) -> ImportSummary:
        """Stores judgments that were made elsewhere, all or none."""
        return self._import("judgments", judgments, options)

    def _import(self, table: str, frame: pd.DataFrame, options: dict[str, Any]) -> ImportSummary:
        if isinstance(columns := options.get("columns"), Mapping):
            options["columns"] = [f"{role}={column}" for role, column in columns.items()]
        with as_client_errors():
            files = {"file": (f"{table}.parquet", to_parquet(frame, table))}
        result = self.request("POST", "imports/", data={"table": table, **options}, files=files)
        self._api.console.notes(result["notices"])
        return ImportSummary(**{each.name: result[each.name] for each in fields(ImportSummary)})

    def run_judge(
        self, judge: str = "*", *, limit: int | None = None, retry: bool = False
    ) -> pd.DataFrame:
        """Runs the judges that match a name or a pattern, waits, and returns a row for each.

        Nothing is asked or paid for twice, but `retry` asks again where no answer could be read.
        A `limit` tries the judges on so many items. Raises `JudgeStoppedError` if a judge stops
        before its end, or answers nothing.
        """
        order = {"judge": judge, "action": "retry" if retry else "run"}
        size = {} if limit is None else {"limit": limit}
        runs = self.request("POST", "judge-runs/", json=order | size)["results"]
        try:
            runs = self._wait_for_judges(runs)
        except KeyboardInterrupt:
            self._api.console.say("The judges go on, and go on spending. stop_judge() stops them.")
            raise
        if stopped := list(filter(None, map(_why_incomplete, runs))):
            raise JudgeStoppedError("\n".join(stopped), "judge_stopped")
        for run in runs:
            failures = [f"these have no answer: {_failures(run)}."] * bool(run["failures"])
            self._api.console.notes(f"{run['judge']}: {n}" for n in (*failures, *run["warnings"]))
        rows = [run | {"failed": sum(run["failures"].values())} for run in runs]
        return pd.DataFrame(rows, columns=RUN_COLUMNS).astype({"spent": float})

    def _wait_for_judges(self, runs: list[dict[str, Any]]) -> list[dict[str, Any]]:
        who = runs[0]["judge"] if len(runs) == 1 else f"{len(runs)} judges"
        polls = self._api.polls("the judges")
        with self._api.console.progress() as show:
            while states := {run["state"] for run in runs} & ACTIVE:
                counts = [run["trial"] or run for run in runs]
                done, total = (sum(each[key] for each in counts) for key in ("done", "total"))
                show(who if "running" in states else f"{who}, waiting for a worker", done, total)
                next(polls)
                listed = self.request("GET", "judge-runs/")["results"]
                latest = {run["judge"]: run for run in listed}
                runs = [latest.get(run["judge"], run | {"state": "removed"}) for run in runs]
        return runs

    def stop_judge(self, judge: str = "*") -> None:
        """Stops the judges that match. What they have judged is kept, and a later run goes on."""
        self.request("POST", "judge-runs/", json={"judge": judge, "action": "stop"})

    def request(
        self, method: str, path: str, *, params: Mapping[str, Any] | None = None, **body: Any
    ) -> Any:
        """Calls any route of the study, and returns its JSON, its file's bytes or its job's result.

        `path` is like `releases/`, or is a link from an earlier answer. `body` is `json`, or
        `data` and `files`.
        """
        if API in path:
            path = path_in(path)
        else:  # the server would redirect to the path with its last slash
            path = self._path + path.lstrip("/") + "/" * bool(re.fullmatch(r"[^.?]*[^./?]", path))
        return self._api.call(method.upper(), path, params or {}, **body)


def _failures(run: Mapping[str, Any]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in run["failures"].items())


def _why_incomplete(run: Mapping[str, Any]) -> str:
    name, done = run["judge"], run["done"]
    if run["state"] not in ("finished", "tried"):
        reason = run["stop_reason"] or f"It is {run['state']}."
        return f"The judge {name!r} stopped after {done:,} of {run['total']:,} answers. {reason}"
    if done and sum(run["failures"].values()) == done:
        advice = " ".join([*run["warnings"], "The column `reply` of judgments() has what it said."])
        return f"The judge {name!r} gave no answer at all ({_failures(run)}). {advice}"
    return ""
