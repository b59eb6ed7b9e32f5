import gc
import os
import secrets
import shutil
from importlib.util import find_spec
from pathlib import Path

import psycopg
import pytest
from playwright.sync_api import sync_playwright

from tests.support.installation import Installation
from tests.support.model_server import running_model_server
from tests.support.services import missing, running_postgres, running_redis
from tests.support.studies import write_study
from venire.judges import calls
from venire.judges.current import current_judges
from venire.judges.runner import JUDGE_RUNS, run_judge
from venire.judges.services import start_run
from venire.studies.loading.services import load_study

ROOT = Path(__file__).resolve().parent.parent


def pytest_addoption(parser):
    parser.addoption(
        "--update-snapshots", action="store_true", help="rewrite tests/surface/snapshots"
    )


def pytest_collection():
    gc.disable()


def pytest_collection_finish():
    """What is imported lives for good. Searching it for garbage would take 0.5 s each time."""
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()


@pytest.fixture(scope="session")
def real_data():
    """The folder of public rating sets, which are not part of the repository."""
    folder = Path(os.environ.get("VENIRE_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public rating sets are absent; set VENIRE_TEST_DATA to their folder")
    return folder


@pytest.fixture(autouse=True)
def _own_image_folder(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "media"


@pytest.fixture
def load(tmp_path):
    """Writes a study with `write_study`'s arguments, loads it, and returns the Study."""
    return lambda **keys: load_study(write_study(tmp_path / "study", **keys)).study


@pytest.fixture
def link(live_server):
    return lambda study, pool="us": live_server.url + study.pools.get(name=pool).entry_path


@pytest.fixture(scope="session")
def postgres_server():
    with running_postgres() as url:
        yield url


@pytest.fixture
def postgres_url(postgres_server):
    name = f"venire_{secrets.token_hex(4)}"
    with psycopg.connect(f"{postgres_server}postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return postgres_server + name


@pytest.fixture
def redis_url():
    with running_redis() as url:
        yield url


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """An SQLite file with the tables and no rows. Making the tables takes several seconds."""
    first = Installation(tmp_path_factory.mktemp("first"))
    first.run("manage", "migrate")
    return first.folder / "home" / "venire.sqlite3"


@pytest.fixture
def installation(tmp_path, request):
    """On SQLite, or on PostgreSQL and Redis if the test asks for their fixtures."""
    variables = {"postgres_url": "DATABASE_URL", "redis_url": "REDIS_URL"}
    wanted = {variable: f for f, variable in variables.items() if f in request.fixturenames}
    if "DATABASE_URL" not in wanted:
        (tmp_path / "home").mkdir(mode=0o700)
        shutil.copy(request.getfixturevalue("empty_database"), tmp_path / "home")
    installed = Installation(tmp_path, **{v: request.getfixturevalue(f) for v, f in wanted.items()})
    yield installed
    installed.stop()


@pytest.fixture
def model_server(monkeypatch):
    with running_model_server() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-test-key")
        yield server


@pytest.fixture(scope="session")
def local_model():
    if not (find_spec("torch") and find_spec("transformers")):
        missing("the `local` extra (make local)")
    return "HuggingFaceTB/SmolVLM-256M-Instruct"


@pytest.fixture(scope="module")
def browser():
    # The first is Chromium without its windows and toolbars, and needs a third less time.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None) or missing("Chromium")
    with sync_playwright() as playwright, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs a loop in this thread
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture(autouse=True)
def _no_real_account(monkeypatch):
    for variable in [*os.environ]:
        if variable.startswith(("ANTHROPIC_", "GEMINI_", "GOOGLE_")):
            monkeypatch.delenv(variable)


@pytest.fixture
def run(monkeypatch):
    """Runs a study's judges here, as a worker would, and returns the first."""
    monkeypatch.setattr(calls, "FIRST_WAIT_SECONDS", 0.001)
    monkeypatch.setattr(JUDGE_RUNS, "notify_worker", lambda judge: None)

    def run_judges(study):
        for judge in current_judges(study):
            start_run(judge)
            run_judge(judge.pk)
        return current_judges(study).first()

    return run_judges


@pytest.fixture
def write(tmp_path):
    """Puts a file into the folder of the study that `load` writes."""

    def write_file(name, text):
        path = tmp_path / "study" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write_file
