"""One annotator in a process of their own. Prints the prompts of the items that they rated."""

import re
import sys
import time

from tests.support.visitor import Visitor

MAX_REQUESTS = 500


def race(link):
    visitor = Visitor()
    entry = visitor.open(link)
    print("ready", flush=True)
    sys.stdin.readline()
    page = visitor.submit(entry)
    for _ in range(MAX_REQUESTS):
        assert page.status == 200, f"{page.status} from {page.url}"
        if page.url.endswith("/finish/"):
            return
        if page.is_item:
            print(re.search(r"Prompt \d+", page.text)[0])
            page = visitor.submit(page, appeal=3)
        else:
            time.sleep(0.2)
            page = visitor.open(page.url)
    raise AssertionError("never reached the finish page")


if __name__ == "__main__":
    race(sys.argv[1])
