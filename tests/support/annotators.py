"""People who rate over HTTP in the background, and try again until the server has answered.

Half of them send answers as the page's script does, and half as a browser without it.
"""

import random
import re
import secrets
import threading
import time
from collections import Counter
from dataclasses import dataclass
from http.client import HTTPException
from urllib.parse import urlsplit

from tests.support.visitor import Visitor

RETRY_SECONDS = 0.5


@dataclass(frozen=True)
class Acknowledged:
    rater: str
    item: str
    value: int
    at: float


class Annotators:
    """For a study of `write_study`. Leaving the block waits for the answers that are under way."""

    def __init__(self, links, count, think_seconds):
        self.acknowledged, self.failures, self.crashes = [], [], []
        self._think_seconds, self._over = think_seconds, threading.Event()
        self._threads = [
            threading.Thread(target=self._run, args=[links[n // 2 % len(links)], n], daemon=True)
            for n in range(count)
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, kind, *_):
        self._over.set()
        if kind is None:
            for thread in self._threads:
                thread.join(120)
            assert not any(thread.is_alive() for thread in self._threads), "an annotator is stuck"
            assert not self.crashes, self.crashes

    def since(self, moment):
        return [rating for rating in self.acknowledged[-5000:] if rating.at > moment]

    def _run(self, link, number):
        try:
            self._rate(link, random.Random(number), has_script=number % 2 == 0)
        except Exception as error:
            self.crashes.append(error)

    def _rate(self, link, chance, has_script):
        origin = {"Origin": "{0.scheme}://{0.netloc}".format(urlsplit(link))}
        visitor = Visitor(origin | ({"Venire-Background": "1"} if has_script else {}))
        page = self._insist(visitor.submit, self._insist(visitor.open, link))
        home = page.url
        while not self._over.wait(chance.uniform(0.5, 1.5) * self._think_seconds):
            if page.is_item:
                for image in page.images:
                    self._insist(visitor.open, image)
                answer = {"appeal": chance.randint(1, 5)}
                if has_script:  # which asks for another screen along with the answer
                    number = re.search(r'data-number="(\d+)"', page.text)[1]
                    answer |= {"_submission": secrets.token_hex(8), "_after": number}
                item = "i" + re.search(r"Prompt (\d+)", page.text)[1]
                page = self._insist(visitor.submit, page, **answer)
                rater = home.split("/")[-2]
                self.acknowledged.append(Acknowledged(rater, item, answer["appeal"], time.time()))
            if has_script or not page.is_item:
                page = self._insist(visitor.open, home)

    def _insist(self, request, *arguments, **inputs):
        while True:
            try:
                page = request(*arguments, **inputs)
            except (OSError, HTTPException):
                self.failures.append("no answer")
            else:
                if page.status in (200, 201, 204):
                    return page
                self.failures.append(str(page.status))
            time.sleep(RETRY_SECONDS)


def compare(acknowledged, rows):
    """How many ratings the export lacks, has twice, and has that nobody was told of."""
    told = Counter((rating.rater, rating.item, str(rating.value)) for rating in acknowledged)
    stored = Counter((row["rater"], row["item"], row["value"]) for row in rows)
    return {
        "lost": (told - stored).total(),
        "doubled": sum(count - 1 for count in stored.values()),
        "unacknowledged": len(stored.keys() - told.keys()),
    }
