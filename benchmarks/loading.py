"""Loading items that each have a photograph: its time, what it stores, and a killed load.

    python -m benchmarks.loading [ITEMS] [--photographs FOLDER] [--width PIXELS] [--against CLONE]

Every file has a digest of its own, so each one is converted. Without `--photographs` they are one
made-up JPEG. `--against` also loads them with a clone of another version of Venire.
Unless `--once` is given, it ends with ten times the items.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from tests.support.studies import write_study

ITEMS = 108
COMPARED = 27  # so many stored images are compared with their source
ROOT = Path(__file__).parent.parent
# Runs in any version. It prints the CPU time of the load, and kills itself after `stop` images.
LOAD = """
import contextlib, gc, json, os, signal, sys, time, django
from pathlib import Path
from django.core.management import call_command
django.setup()
call_command("migrate", verbosity=0)
from venire.annotation.models import Item
try:
    from venire.studies.loading.services import load_study
    from venire.platform.operations.cleanup import clean_up_dead_processes, own_temporary_folder
except ImportError:  # 0.1.0
    from venire.platform.use_cases.studies import load_study
    clean_up_dead_processes = own_temporary_folder = contextlib.nullcontext
def progress(_, done, total):
    if done == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
gc.freeze()
with own_temporary_folder():
    clean_up_dead_processes()
    cpu, wall = time.process_time(), time.perf_counter()
    load_study(Path(sys.argv[1]), progress)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
images = {item.name: item.images[0] for item in Item.objects.all()}
files = {name: [image.display_name, image.model_name] for name, image in images.items()}
peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1000
print(json.dumps({"cpu": cpu, "wall": wall, "peak": peak, "files": files}))
"""


def made_up_photograph(width: int) -> bytes:
    """Soft shapes under fine grain, which compress about as a photograph does."""
    size = (width, width * 3 // 4)
    shapes = [Image.effect_noise((32, 24), 70).resize(size) for _ in range(3)]
    grain = Image.effect_noise(size, 60).filter(ImageFilter.SMOOTH).convert("RGB")
    Image.blend(Image.merge("RGB", shapes), grain, 0.25).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def photographs(folder: Path | None, width: int | None) -> list[bytes]:
    if not folder:
        return [made_up_photograph(width or 1024)]
    files = []
    for path in sorted(folder.glob("*.jpg")):
        if width:
            (image := Image.open(path)).thumbnail((width, width), Image.Resampling.LANCZOS)
            image.save(file := io.BytesIO(), "JPEG", quality=90)
        files.append(file.getvalue() if width else path.read_bytes())
    return files


def load(clone: Path, home: Path, study: Path, stop: int = -1) -> Any:
    """Loads the study in a process of its own, which is killed after `stop` images."""
    variables = {"VENIRE_HOME": str(home), "DJANGO_SETTINGS_MODULE": "venire.platform.settings"}
    variables |= {"PYTHONPATH": str(clone), "DATABASE_URL": "", "VENIRE_S3_URL": ""}
    command = [sys.executable, "-c", LOAD, str(study), str(stop)]
    run = subprocess.run(
        command, cwd=clone, env=os.environ | variables, stdout=subprocess.PIPE, check=stop < 0
    )
    return json.loads(run.stdout or "{}")


def report(label: str, run: Any) -> None:
    each = 1000 * run["cpu"] / len(run["files"])
    times = f"{run['wall']:.1f} s, {run['cpu']:.1f} s of CPU, {each:.1f} ms an item"
    print(f"{label}: {times}, {run['peak']:.0f} MB")


def likeness(source: bytes, stored: list[Path]) -> list[tuple[float, float, float]]:
    """Returns each stored file's KB, and its PSNR and SSIM against the source, decoded whole."""
    from skimage.metrics import peak_signal_noise_ratio, structural_similarity

    whole, truths, rows = Image.open(io.BytesIO(source)).convert("RGB"), {}, []
    for path in stored:
        copy = Image.open(path).convert("RGB")
        if copy.size not in truths:
            truths[copy.size] = whole.resize(copy.size, Image.Resampling.LANCZOS)
        pair = truths[copy.size], copy
        ssim = structural_similarity(*(np.asarray(each.convert("L")) for each in pair))
        psnr = peak_signal_noise_ratio(*map(np.asarray, pair))
        rows.append((path.stat().st_size / 1000, psnr, ssim))
    return rows


def bare_decoder(files: list[bytes]) -> float:
    """Returns the CPU time in which Pillow decodes a file whole, and does nothing else."""
    start = time.process_time()
    for file in files:
        Image.open(io.BytesIO(file)).load()
    return (time.process_time() - start) / len(files)


def write_items(folder: Path, items: int, files: list[bytes]) -> Path:
    folder.mkdir()
    for n in range(items):
        (folder / f"{n}.jpg").write_bytes(files[n % len(files)] + str(n).encode())
    rows = [{"item": n, "prompt": f"Dish {n}", "image": f"{n}.jpg"} for n in range(items)]
    return write_study(folder, rows)


def compare_copies(scratch: Path, runs: dict[str, Any], files: list[bytes]) -> None:
    copies = [(name, copy) for copy in (0, 1) for name in runs]
    measures = [
        likeness(file, [scratch / n / "files" / runs[n]["files"][str(item)][c] for n, c in copies])
        for item, file in enumerate(files)
    ]
    for (name, copy), (size, psnr, ssim) in zip(copies, np.mean(measures, 0), strict=True):
        whose = ("annotators", "models")[copy]
        print(f"for {whose}, {name}: {size:.0f} KB, PSNR {psnr:.2f} dB, SSIM {ssim:.4f}")


def main(scratch: Path, items: int, files: list[bytes], against: Path | None, once: bool) -> None:
    study = write_items(scratch / "study", items, files)
    clones = {"today": ROOT} | ({"other": against.resolve()} if against else {})
    runs = {name: load(clone, scratch / name, study) for name, clone in clones.items()}
    for name, run in runs.items():
        report(f"{items:,} items, {name}", run)
    if against:
        cpu, wall = (runs["other"][clock] / runs["today"][clock] for clock in ("cpu", "wall"))
        print(f"today is {cpu:.1f} times as fast in CPU time, and {wall:.1f} by the wall clock")
    print(f"the bare decoder: {1000 * bare_decoder(files[:items]):.1f} ms an item")
    if once:
        return
    compare_copies(scratch, runs, files[: min(items, COMPARED)])

    last = [*runs][-1]
    report(f"again, into the installation of {last}", again := load(ROOT, scratch / last, study))
    assert again["files"] == runs[last]["files"]
    load(ROOT, home := scratch / "killed", study, stop=items * 9 // 10)
    report("after a kill at nine tenths", resumed := load(ROOT, home, study))
    named = {home / "files" / name for names in resumed["files"].values() for name in names}
    assert set(home.glob("files/images/*/*")) == named
    assert not [*home.glob("converted-images/*")]

    larger = write_items(scratch / "larger", 10 * items, files)
    report(f"{10 * items:,} items, today", load(ROOT, scratch / "ten times", larger))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", type=int, nargs="?", default=ITEMS)
    parser.add_argument("--photographs", type=Path, help="a folder of JPEG files")
    parser.add_argument("--width", type=int, help="the photographs' longer side")
    parser.add_argument("--against", type=Path)
    parser.add_argument("--once", action="store_true", help="time the first load, and no more")
    given = parser.parse_args()
    sources = photographs(given.photographs, given.width)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), given.items, sources, given.against, given.once)
