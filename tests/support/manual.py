"""A reader who does what a page of the manual says, in an installation's folder.

A block of `sh` is typed. A block of `text` must be in what the commands before it printed, with `…`
for anything. Any other block is saved as the file that the paragraph above it names.
"""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
USUAL_ADDRESS = "http://127.0.0.1:8000"


@dataclass
class Block:
    heading: str
    paragraph_above: str
    language: str
    text: str

    def lines(self):
        return [line for line in self.text.replace("\\\n", " ").splitlines() if line.strip()]


def blocks_of(markdown):
    heading, end = "", 0
    for found in FENCED.finditer(markdown):
        prose, end = markdown[end : found.start()], found.end()
        heading = [heading, *re.findall(r"^#+ (.*)", prose, re.MULTILINE)][-1]
        yield Block(heading, prose.strip().rpartition("\n\n")[2], *found.groups())


class Reader:
    def __init__(self, page, installation):
        self.text = (ROOT / page).read_text("utf-8")
        self.unread = list(blocks_of(self.text))
        assert len(self.unread) * 2 == self.text.count("```"), "a block is oddly fenced"
        self.installation, self.server, self.printed = installation, None, ""
        if "VENIRE_TEST_COMMAND" in os.environ:
            installation.environment.pop("PYTHONPATH", None)

    def follow(self, heading, elsewhere=()):
        """Skips commands that are run `elsewhere`, and fails at others that it cannot run."""
        assert self.unread[0].heading == heading
        while self.unread and self.unread[0].heading == heading:
            block = self.unread.pop(0)
            if block.language == "sh":
                self.printed = "".join(self._type(line, elsewhere) for line in block.lines())
            elif block.language == "text":
                self._expect(block)
            else:
                self._save(block)

    def _type(self, line, elsewhere):
        program, *arguments = words = shlex.split(line, comments=True)
        if shlex.join(words) in elsewhere:
            return ""
        if program == "export":
            self.installation.environment.update(pair.split("=", 1) for pair in arguments)
            return ""
        assert program == "venire", f"no test runs or accounts for: {line}"
        if arguments[0] == "serve":
            self.server = self.installation.serve(*arguments)
            return self.server.log.read_text("utf-8")
        done = self.installation.run(*arguments)
        return done.stdout + done.stderr

    def _expect(self, block):
        for line in block.lines():
            here = line.replace(USUAL_ADDRESS, self.server.url) if self.server else line
            pattern = ".*".join(map(re.escape, here.split("…")))
            assert re.search(f"^{pattern}$", self.printed, re.MULTILINE), (line, self.printed)

    def _save(self, block):
        told = re.search(r"(Save this as|to the end of)\s`(\S+)`", block.paragraph_above)
        assert told, f"no test runs or accounts for: {block.text}"
        mode = "w" if told[1] == "Save this as" else "a"
        with (self.installation.folder / told[2]).open(mode, encoding="utf-8") as file:
            file.write(block.text)
