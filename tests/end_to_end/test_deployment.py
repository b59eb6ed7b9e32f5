"""docker-compose.yml's own commands and variables, under load, with one fault of each kind."""

import json
import re
import signal
import time
from collections import Counter
from types import SimpleNamespace

import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.faults.run import FaultRun, rows_of
from tests.support.annotators import compare
from tests.support.services import free_port, program, wait_until
from tests.support.stack import ROOT, new_variables, read_compose_file
from tests.support.visitor import Visitor

EXPORTS = {
    "ratings": ["rated", "--status=all"],
    "items": ["rated", "--table", "items"],
    "judgments": ["judged", "--table", "judgments"],
}


@pytest.fixture(scope="module")
def deployed():
    for name in ("docker-compose", "weed", "caddy", "wget"):
        program(name)
    with FaultRun(faults=9, annotators=4, seconds=1) as run:
        with run.annotators:
            run.do_harm()
            before_backup = list(run.annotators.acknowledged)
            run.stack.up("scheduler")  # healthy once it has made the day's backup
            run.wait_for_ratings(time.time())
        yield SimpleNamespace(**vars(run), result=run.result(), before_backup=before_backup)


def test_no_secret_has_a_default(tmp_path):
    lines = new_variables("https://rate.example.org").splitlines()
    assert not set(lines[1:]) & set(new_variables("https://rate.example.org").splitlines())
    for needed in (line for line in lines if "METRICS" not in line):  # without it there are none
        read = read_compose_file(tmp_path, "\n".join(line for line in lines if line != needed))
        assert read.returncode != 0
        assert needed.partition("=")[0] in read.stderr


def test_the_variables_in_env_win_and_a_proxy_diverts_no_health_check(deployed, tmp_path):
    own = {"DATABASE_URL": "postgres://own/venire", "VENIRE_S3_URL": "https://own/venire"}
    own["REDIS_URL"] = "rediss://own/0"
    typed = new_variables("https://rate.example.org") + "".join(
        f"{k}={v}\n" for k, v in own.items()
    )
    services = json.loads(read_compose_file(tmp_path, typed).stdout)["services"]
    assert own.items() <= services["worker"]["environment"].items()
    diverted = dict.fromkeys(("http_proxy", "HTTP_PROXY"), f"http://127.0.0.1:{free_port()}")
    for name in ("web", "storage", "proxy"):
        check = deployed.stack.services[name]["healthcheck"]["test"][1:]
        assert deployed.stack.run(name, *check, **diverted, NO_PROXY="").returncode == 0, name


def test_only_the_proxy_is_exposed_and_venire_is_not_root(deployed):
    assert [name for name, s in deployed.stack.services.items() if "ports" in s] == ["proxy"]
    assert re.findall(r"^USER (.*)", (ROOT / "Dockerfile").read_text(), re.M) == ["10001"]


def test_faults_lose_nothing_and_double_nothing(deployed):
    result = deployed.result
    assert not any(result["must be zero"].values()), result
    assert sum(fault["times"] for fault in result["faults"].values()) == 9
    assert result["faults"]["Redis stopped"]["fewest ratings during"] >= 3
    assert result["requests tried again"]["503"] > 0


def test_the_doctor_and_the_deployment_checks_find_nothing(deployed):
    check = ["manage", "check", "--deploy", "--fail-level", "WARNING"]
    *findings, checked = deployed.stack.venire(["doctor"], check).splitlines()
    verdicts = {line.split()[1]: line.split()[0] for line in findings}
    del verdicts["disk"]  # it is small on purpose
    parts = ("database", "broker", "storage", "workers", "backups", "security", "proxy")
    assert verdicts == dict.fromkeys((*parts, "webhook", "prolific"), "ok"), findings
    assert checked == "System check identified no issues (0 silenced)."


def test_metrics_add_up_over_the_web_processes(deployed):
    token = deployed.stack.environment("web")["VENIRE_METRICS_TOKEN"]
    url = f"{deployed.stack.url}/metrics"
    assert Visitor().open(url).status == 401

    def refusals():
        text = Visitor({"Authorization": f"Bearer {token}"}).open(url).text
        samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
        return sum(s.value for s in samples if s.labels == {"view": "metrics", "status": "401"})

    direct = f"http://127.0.0.1:{deployed.stack.ports['8000']}/metrics"  # a connection each
    assert {Visitor().open(direct).status for _ in range(39)} == {401}
    wait_until(lambda: refusals() >= 40, pause=1)
    assert refusals() == 40


def test_a_page_gets_its_static_files_through_the_proxy(deployed):
    links = [to for to in Visitor().open(deployed.links[0]).links if "/static/" in to]
    assert {Visitor().open(to).status for to in links} == {200}


def test_no_log_holds_a_link_a_pseudonym_or_a_password(deployed):
    stack = deployed.stack
    logs = {name: stack.log(name).read_text() for name in stack.services}
    variables = stack.environment("web")
    private = [link.split("/")[-2] for link in deployed.links]
    private += [rating.rater for rating in deployed.annotators.acknowledged]
    private += [v for name, v in variables.items() if "SECRET" in name or "PASSWORD" in name]
    assert [name for name, text in logs.items() if any(word in text for word in private)] == []
    events = [json.loads(line) for line in logs["web"].splitlines() if line.startswith("{")]
    assert any(e.get("status") == 503 and e["route"].startswith("/rate/<") for e in events)


def test_a_backup_taken_under_load_moves_to_sqlite_and_back(deployed):
    stack, folder = deployed.stack, deployed.stack.folder
    (backup,) = (stack.volumes / "backups").iterdir()
    variables = stack.environment("web")
    with psycopg.connect(variables["DATABASE_URL"], autocommit=True) as connection:
        connection.execute("CREATE DATABASE again")

    def exports(name):
        return [
            ["export", *words, "--out", f"{name}-{table}.csv"] for table, words in EXPORTS.items()
        ]

    small = {"VENIRE_HOME": str(folder / "small"), "DATABASE_URL": "", "VENIRE_S3_URL": ""}
    stack.venire(["restore", backup], *exports("small"), ["backup", "small.zip"], **small)
    large = {
        "DATABASE_URL": variables["DATABASE_URL"].removesuffix("venire") + "again",
        "VENIRE_S3_URL": variables["VENIRE_S3_URL"] + "/again",
    }
    stack.venire(["restore", "small.zip"], *exports("large"), ["doctor", "storage"], **large)

    for table in EXPORTS:
        assert (folder / f"small-{table}.csv").read_bytes() == (
            folder / f"large-{table}.csv"
        ).read_bytes()
    restored, final = rows_of(folder / "small-ratings.csv"), rows_of(folder / "ratings.csv")
    assert compare(deployed.before_backup, restored)["lost"] == 0
    assert all(row in final for row in restored)
    assert len(restored) < len(final)
    kinds = Counter(file.suffix for file in (folder / "small" / "files").rglob("*.*"))
    assert kinds[".webp"] == kinds[".jpg"] >= 20


def test_the_doctor_names_what_is_down_and_a_stop_is_orderly(deployed):
    stack = deployed.stack
    stack.stop("redis")
    stack.stop("storage")
    done = stack.run("web", "venire", "doctor", "database", "broker", "storage")
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["ok", "failed", "failed"]
    assert done.returncode == 1
    assert [stack.stop(name, signal.SIGTERM) for name in ("scheduler", "worker", "web")] == [0] * 3
