"""One annotator in a process of their own. Prints the prompts of the items that they rated."""

import re
import sys
import time

from tests.support.visitor import Visitor

MAX_REQUESTS = 500


def race(link, asks_ahead):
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
            if asks_ahead:  # as the script does: the answer and the next lease in one transaction
                number = re.search(r'data-number="(\d+)"', page.text)[1]
                assert visitor.submit(page, appeal=3, _after=number).status in (201, 204)
                page = visitor.open(page.url)
            else:
                page = visitor.submit(page, appeal=3)
        else:
            time.sleep(0.2)
            page = visitor.open(page.url)
    raise AssertionError("never reached the finish page")


if __name__ == "__main__":
    race(sys.argv[1], asks_ahead=sys.argv[2] == "True")
