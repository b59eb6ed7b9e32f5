"""Loading items that each have a photograph: its time, what it stores, and a killed load.

    python -m benchmarks.loading [ITEMS] [--photographs FOLDER] [--width PIXELS] [--against CLONE]

Every file has a digest of its own, so each one is converted. Without `--photographs` they are one
made-up JPEG. `--against` also loads them with a clone of another version of Venire.
"""

import argparse
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from tests.support.studies import write_study
from venire.annotation import images

ITEMS = 6_448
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
keys = {item.name: item.images[0].key for item in Item.objects.all()}
print(json.dumps({"cpu": cpu, "wall": wall, "keys": keys}))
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
    each = 1000 * run["cpu"] / len(run["keys"])
    print(f"{label}: {run['wall']:.1f} s, {run['cpu']:.1f} s of CPU, {each:.1f} ms an item")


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


def profile(files: list[bytes]) -> None:
    """Prints the CPU time of the codecs, which no load of these files can go below."""
    seconds: Counter[str] = Counter()

    def timed(step: str, work: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        start, result = time.process_time(), work(*arguments, **options)
        seconds[step] += time.process_time() - start  # type: ignore[assignment]
        return result

    for file in files:
        pixels = timed("decode and shrink", images.open_clean, io.BytesIO(file), quick=True)
        timed("encode WebP", pixels.save, webp := io.BytesIO(), "WEBP", **images.DISPLAY_ENCODING)
        timed("decode WebP", lambda file: Image.open(file).load(), webp)
        side = (images.MODEL_SIDE, images.MODEL_SIDE)
        timed("shrink for models", pixels.thumbnail, side, Image.Resampling.LANCZOS)
        timed("encode JPEG", pixels.save, io.BytesIO(), "JPEG", quality=95, subsampling=0)
    print(", ".join(f"{step} {1000 * s / len(files):.1f} ms" for step, s in seconds.items()))


def main(scratch: Path, items: int, files: list[bytes], against: Path | None) -> None:
    rows = [{"item": n, "prompt": f"Dish {n}", "image": f"{n}.jpg"} for n in range(items)]
    for n in range(items):
        (scratch / f"{n}.jpg").write_bytes(files[n % len(files)] + str(n).encode())
    study = write_study(scratch, rows)
    clones = {"today": ROOT} | ({"other": against.resolve()} if against else {})
    runs = {name: load(clone, scratch / name, study) for name, clone in clones.items()}
    for name, run in runs.items():
        report(f"{items:,} items, {name}", run)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000:.0f} MB")
    profile(files[:COMPARED])

    def stored(name: str, item: int, ending: str) -> Path:
        return next((scratch / name).rglob(f"{runs[name]['keys'][str(item)]}.{ending}"))

    copies = [(name, ending) for ending in ("webp", "jpg") for name in runs]
    measures = [
        likeness(file, [stored(name, item, ending) for name, ending in copies])
        for item, file in enumerate(files[: min(items, COMPARED)])
    ]
    for (name, ending), (size, psnr, ssim) in zip(copies, np.mean(measures, 0), strict=True):
        print(f"{ending}, {name}: {size:.0f} KB, PSNR {psnr:.2f} dB, SSIM {ssim:.4f}")

    last = [*runs][-1]
    report(f"again, into the installation of {last}", again := load(ROOT, scratch / last, study))
    assert again["keys"] == runs[last]["keys"]
    load(ROOT, home := scratch / "killed", study, stop=items * 9 // 10)
    report("after a kill at nine tenths", load(ROOT, home, study))
    assert len([*home.rglob("*.webp")]) == items
    assert not [*home.glob("converted-images/*")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", type=int, nargs="?", default=ITEMS)
    parser.add_argument("--photographs", type=Path, help="a folder of JPEG files")
    parser.add_argument("--width", type=int, help="the photographs' longer side")
    parser.add_argument("--against", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), given.items, photographs(given.photographs, given.width), given.against)
