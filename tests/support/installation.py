"""An installation that is used as people use it: through the `venire` command and HTTP."""

import csv
import io
import os
import subprocess
import sys

from tests.support.services import free_port, wait_until


class Installation:
    def __init__(self, folder, **variables):
        self.folder = folder
        self.environment = os.environ | {"VENIRE_HOME": str(folder / "home"), **variables}
        self.environment.pop("DJANGO_SETTINGS_MODULE", None)
        installed = os.environ.get("VENIRE_TEST_COMMAND")
        self._command = [installed] if installed else [sys.executable, "-m", "venire"]
        self._started = []

    def run(self, *arguments, fails=False):
        done = subprocess.run(
            [*self._command, *map(str, arguments)],
            env=self.environment,
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
            check=False,
        )
        assert (done.returncode != 0) == fails, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def start(self, *arguments):
        """The process writes to the file `.log`."""
        log = self.folder / f"{arguments[0]}-{len(self._started)}.log"
        with log.open("wb") as stream:
            command = [*self._command, *map(str, arguments)]
            process = subprocess.Popen(
                command, env=self.environment, cwd=self.folder, stdout=stream, stderr=stream
            )
        process.log = log
        self._started.append(process)
        return process

    def serve(self, *arguments, port=None):
        """The process has a `.url`."""
        port = port or free_port()
        server = self.start(*(arguments or ("serve", "--no-worker")), "--port", port)
        wait_until(lambda: server.poll() is not None or "Serving at" in server.log.read_text())
        assert server.poll() is None, server.log.read_text()
        server.url, server.port = f"http://127.0.0.1:{port}", port
        return server

    def links(self, study="taste"):
        return dict(line.split("\t") for line in self.run("links", study).stdout.splitlines())

    def export(self, *options, study="taste"):
        return list(csv.DictReader(io.StringIO(self.run("export", study, *options).stdout)))

    def stop(self):
        for process in self._started:
            process.terminate()
        for process in self._started:
            process.wait(60)
