"""Label Studio under uWSGI, as its own image runs it, with telemetry and update checks off.

Its labelling page was recorded in Chromium. Of the requests that it makes for each item, the two
that get and submit are sent here, and those for label links and counts are left out.
"""

import json
import os
import secrets
import subprocess
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.launch.client import Client
from benchmarks.launch.databases import Database, SQLite
from benchmarks.launch.rounds import ITEMS, QUOTA, Contender, started
from tests.support.services import free_port

_CHOICES = "".join(f'<Choice value="{point}"/>' for point in range(1, 6))
_FORM = (
    '<View><Text name="prompt" value="$prompt"/>'
    f'<Choices name="appeal" toName="prompt">{_CHOICES}</Choices></View>'
)


@contextmanager
def serving(venv: Path, folder: Path, database: Database, processes: int) -> Iterator[Contender]:
    package = next(venv.glob("lib/*/site-packages/label_studio"))
    version = next(package.parent.glob("label_studio-*.dist-info")).stem.split("-")[1]
    variables = _database_variables(database) | {
        "PYTHONPATH": str(package),
        "DJANGO_SETTINGS_MODULE": "core.settings.label_studio",
        "LABEL_STUDIO_BASE_DATA_DIR": str(folder),
        "XDG_CONFIG_HOME": str(folder),
        "APP_WEBSERVER": "uwsgi",
        "SECRET_KEY": secrets.token_hex(),
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
    }
    # Its migrations take a minute, so their result is kept for the next run.
    if (migrated := venv / f"migrated {version} {database.version}").exists():
        database.restore(migrated)
    else:
        migrate = [venv / "bin/django-admin", "migrate"]
        subprocess.run(migrate, env=os.environ | variables, capture_output=True, check=True)
        database.save(migrated)
    port = free_port()
    options = (
        f"--http-socket 127.0.0.1:{port} --module core.wsgi:application --processes {processes}"
        " --master --lazy-apps --enable-threads --single-interpreter --thunder-lock --need-app"
        " --die-on-term --disable-logging --buffer-size 65535 --add-header Connection:close"
    )
    with started([venv / "bin/uwsgi", *options.split()], port, folder, **variables) as pid:
        yield Contender(
            f"Label Studio {version}",
            port,
            [pid, database.pid],
            _annotate,
            lambda: database.run("SELECT count(*) FROM task_completion")[0][0],
        )


def _database_variables(database: Database) -> dict[str, str]:
    if isinstance(database, SQLite):
        return {"DJANGO_DB": "sqlite", "DATABASE_NAME": str(database.path)}
    url = urlsplit(database.url)
    parts = {"USER": url.username, "HOST": url.hostname, "PORT": url.port, "NAME": database.name}
    return {"DJANGO_DB": "default"} | {f"POSTGRE_{key}": str(part) for key, part in parts.items()}


async def _annotate(client: Client) -> AsyncIterator[None]:
    await client.get("/user/signup/")
    account = {"email": f"{secrets.token_hex(4)}@example.com", "password": secrets.token_hex()}
    token = {"csrfmiddlewaretoken": client.cookies["csrftoken"], "allow_newsletters": "false"}
    await client.post("/user/signup/", account | token)
    if not json.loads((await client.get("/api/projects/")).text)["count"]:
        project = {"title": "Taste", "label_config": _FORM, "maximum_annotations": QUOTA}
        await client.post_json("/api/projects/", project)
        tasks = [{"prompt": f"Prompt {n}"} for n in range(ITEMS)]
        await client.post_json("/api/projects/1/import", tasks)
    view = {
        "ordering": [],
        "selectedItems": {"all": False, "included": []},
        "filters": {"conjunction": "and", "items": []},
        "project": "1",
    }
    choice = {"from_name": "appeal", "to_name": "prompt", "type": "choices", "origin": "manual"}
    result = [choice | {"id": "SyvAPFHOS1", "value": {"choices": ["3"]}}]
    while True:
        reply = await client.post_json("/api/dm/actions?id=next_task&project=1", view)
        answer = {"lead_time": 4.2, "result": result, "draft_id": 0, "project": "1"}
        path = f"/api/tasks/{json.loads(reply.text)['id']}/annotations?project=1"
        await client.post_json(path, answer | {"unique_id": str(uuid.uuid4())})
        yield
