"""The floor: two Django views, one lease and one insert, on Venire's server and database settings.

No middleware, no identity, no template, no validation, and no record of who holds the lease.
"""

import socket
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, models, transaction
from django.http import HttpRequest, HttpResponse
from django.urls import path

from benchmarks.launch.client import Client
from benchmarks.launch.databases import Database
from benchmarks.launch.rounds import ITEMS, QUOTA, Contender, started
from tests.support.services import free_port

urlpatterns = []


@contextmanager
def serving(folder: Path, database: Database, processes: int) -> Iterator[Contender]:
    port = free_port()
    with started(
        [sys.executable, "-m", __name__, port, processes],
        port,
        folder,
        DATABASE_URL=database.url,
        VENIRE_HOME=tempfile.mkdtemp(dir=folder),
        PYTHONPATH=str(Path.cwd()),
    ) as pid:
        yield Contender(
            f"Bare Django {django.__version__} views",
            port,
            [pid, database.pid],
            _annotate,
            lambda: database.run("SELECT count(*) FROM floor_answer")[0][0],
        )


async def _annotate(client: Client) -> AsyncIterator[None]:
    while True:
        task = (await client.get("/lease/")).text.split()[0]
        await client.post("/answer/", {"task": task, "value": 3})
        yield


def _define_views() -> None:
    class Task(models.Model):
        prompt = models.TextField()
        free = models.IntegerField()

        class Meta:
            app_label = "floor"
            indexes = [models.Index(fields=["id"], condition=models.Q(free__gt=0), name="open")]

        def __str__(self) -> str:
            return f"{self.pk} {self.prompt}"

    class Answer(models.Model):  # noqa: DJ008
        task = models.ForeignKey(Task, models.CASCADE)
        value = models.IntegerField()

        class Meta:
            app_label = "floor"

    def lease(request: HttpRequest) -> HttpResponse:
        with transaction.atomic():
            task = Task.objects.select_for_update(skip_locked=True).filter(free__gt=0).first()
            task.free -= 1
            task.save(update_fields=["free"])
        return HttpResponse(text := str(task), headers={"Content-Length": len(text)})

    def answer(request: HttpRequest) -> HttpResponse:
        Answer.objects.create(task_id=int(request.POST["task"]), value=int(request.POST["value"]))
        return HttpResponse(status=204)

    urlpatterns.extend([path("lease/", lease), path("answer/", answer)])
    with connection.schema_editor() as editor:
        editor.create_model(Task)
        editor.create_model(Answer)
    Task.objects.bulk_create(Task(prompt=f"Prompt {n}", free=QUOTA) for n in range(ITEMS))


if __name__ == "__main__":
    from venire.platform.settings import DATABASES
    from venire.platform.web_server import run_web_server

    settings.configure(DATABASES=DATABASES, ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"])
    application = get_wsgi_application()
    _define_views()
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    run_web_server(
        application, listener, processes=int(sys.argv[2]), scheme="http", when_ready=print
    )
