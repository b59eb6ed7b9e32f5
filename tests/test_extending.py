"""The recipes of docs/extending.md, followed in a copy of the project."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def install_entry_points(pyproject, folder):
    """Leaves the record that pip would."""
    (record := folder / "recipe-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: recipe\nVersion: 1\n")
    lines = [
        line
        for group, points in tomllib.loads(pyproject)["project"]["entry-points"].items()
        for line in (f"[{group}]", *(f"{name} = {value}" for name, value in points.items()))
    ]
    (record / "entry_points.txt").write_text("\n".join(lines))


def test_the_recipes_add_a_type_and_a_provider_and_edit_no_file(tmp_path):
    page = (ROOT / "docs" / "extending.md").read_text("utf-8")
    files = dict(re.findall(r"(?ms)^`([\w/.]+)`\n\n```\w+\n(.*?)^```", page))
    for folder in ("venire", "tests"):
        being_written = shutil.ignore_patterns("*.pyc.*")  # by tests that run beside this one
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=being_written)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    install_entry_points(files.pop("pyproject.toml"), tmp_path)
    assert sorted(Path(name).suffix for name in files) == [".html", ".py", ".py"]
    for name, code in files.items():
        with (tmp_path / name).open("x", encoding="utf-8") as stream:
            stream.write(code)

    own = {"PYTHONPATH": str(tmp_path), "VENIRE_TEST_DATABASE_URL": "", "no_proxy": "127.0.0.1"}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "tests/extended.py", f"--basetemp={tmp_path / 'tmp'}"],
        cwd=tmp_path,
        env=os.environ | own,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
