"""A researcher whose script imports ratings and reads reports while a crowd is at work."""

import asyncio
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx2

from benchmarks.edits import RATINGS_AN_ITEM, ratings_file, study_file
from benchmarks.launch.client import TIMEOUT_SECONDS
from tests.support.installation import Installation

POLL_SECONDS = 1


@dataclass
class Researcher:
    """Uses the API, so the server decides what its worker does. The import has its own study."""

    token: str
    file: Path
    ratings: int
    spans: dict[str, tuple[float, float]] = field(default_factory=dict)
    """When each piece of work that finished was asked for, and when it was done."""

    @classmethod
    def of(cls, installation: Installation, ratings: int) -> "Researcher":
        folder, items = installation.folder / "archive", round(ratings / RATINGS_AN_ITEM)
        installation.run("load", study_file(folder, items, quota=3, name="archive"))
        token = installation.run("token").stdout.strip()
        return cls(token, ratings_file(folder, items), round(items * RATINGS_AN_ITEM))

    async def work(self, port: int, delay: float) -> None:
        async with httpx2.AsyncClient(
            base_url=f"http://127.0.0.1:{port}/api/v1/studies/",
            headers={"Authorization": f"Token {self.token}"},
            timeout=TIMEOUT_SECONDS,
            trust_env=False,
        ) as api:
            await asyncio.sleep(delay)
            await asyncio.gather(
                self._import_and_report(api), self._report(api, "taste", "crowd's")
            )

    async def _import_and_report(self, api: httpx2.AsyncClient) -> None:
        start, files = time.monotonic(), {"file": (self.file.name, self.file.read_bytes())}
        result = await _result(api, await api.post("archive/imports/", files=files))
        if result["added"] != self.ratings:
            raise AssertionError(f"the import ended with {result}")
        self.spans[f"The import of {self.ratings:,} ratings"] = start, time.monotonic()
        await self._report(api, "archive", "imported")

    async def _report(self, api: httpx2.AsyncClient, study: str, whose: str) -> None:
        start, path = time.monotonic(), f"{study}/report/"
        reply = await api.get(path)
        if reply.status_code == 202:
            await _result(api, reply)
            reply = await api.get(path, params={"allow_stale": True})
        if reply.status_code != 200:
            raise AssertionError(f"the report got {reply.status_code}: {reply.text[:300]}")
        self.spans[f"The report on the {whose} ratings"] = start, time.monotonic()


async def _result(api: httpx2.AsyncClient, accepted: httpx2.Response) -> Any:
    """Follows a job to its end."""
    job = accepted.raise_for_status().json()
    while job["state"] not in ("done", "failed"):
        await asyncio.sleep(POLL_SECONDS)
        job = (await api.get(job["url"])).raise_for_status().json()
    if job["state"] == "failed":
        raise AssertionError(f"a job failed: {job}")
    return job["result"]
