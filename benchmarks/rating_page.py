"""The rating page's weight, and the wait for the next item on a slow line.

Needs Chromium and the `test` extra. Run: python -m benchmarks.rating_page
"""

import re
import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from tests.support.installation import Installation

LATENCY_MS, KILOBITS, ITEMS, THINKING_MS = 300, 1600, 20, 1500

# From the click until the frame after the one in which the next item, with its image, is drawn.
TIME_TO_NEXT_ITEM = """async () => {
  const frame = () => new Promise(requestAnimationFrame);
  const before = document.querySelector("#screen");
  const start = performance.now();
  before.querySelector("#answers .button").click();
  const isReady = (screen) => screen !== before && screen.querySelector("img").naturalWidth > 0;
  do await frame(); while (!isReady(document.querySelector("#screen")));
  await frame();
  return [performance.now() - start, document.querySelector("#saving").className];
}"""


def first_visit(page: Page, url: str) -> dict[str, int]:
    page.goto(url, wait_until="networkidle")
    entries = page.evaluate(
        "['navigation', 'resource'].flatMap((type) => performance.getEntriesByType(type))"
        ".map((entry) => [entry.name, entry.transferSize])"
    )
    return {name: size for name, size in entries if "/images/" not in name}


def waits_for_next_item(page: Page, slowdown: int) -> list[float]:
    devtools = page.context.new_cdp_session(page)
    rate = KILOBITS * 125
    line = {"latency": LATENCY_MS, "downloadThroughput": rate, "uploadThroughput": rate}
    devtools.send("Network.enable")
    devtools.send("Network.emulateNetworkConditions", {"offline": False, **line})
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
    waits = []
    for _ in range(ITEMS):
        page.keyboard.type("34")
        page.wait_for_timeout(THINKING_MS)
        wait, state = page.evaluate(TIME_TO_NEXT_ITEM)
        if wait < LATENCY_MS and state != "saving":
            raise AssertionError(f"shown as {state!r} before the server could have answered")
        waits.append(wait)
    return waits


def main(installation: Installation) -> None:
    link = re.findall(r"http\S+/join/\S+", installation.serve("demo").log.read_text())[0]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for slowdown in (1, 4):
            joining = browser.new_page()
            joining.goto(link)
            joining.click("form button")
            joining.wait_for_selector("#screen")
            # The same person with an empty cache.
            state = joining.context.storage_state()
            page = browser.new_page(storage_state=state, viewport={"width": 360, "height": 740})
            sizes = first_visit(page, joining.url)
            hosts = {name.split("/")[2] for name in sizes}
            print(f"First visit: {sum(sizes.values()):,} bytes, {len(sizes)} requests, {hosts}")
            waits = waits_for_next_item(page, slowdown)
            print(
                f"Next item, {LATENCY_MS} ms latency, processor slowed {slowdown}x:"
                f" median {statistics.median(waits):.0f} ms, worst of {ITEMS} {max(waits):.0f} ms"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scratch = Installation(Path(folder))
        try:
            main(scratch)
        finally:
            scratch.stop()
