"""Runs the web server: waitress for one process, and gunicorn for several.

Neither can do the other's job. The default installation has no proxy and may be on Windows. Only
waitress runs there, and it buffers requests and responses, so a slow phone holds no thread. But it
is one process, and so uses one core. Gunicorn forks several and replaces any that dies, but it
needs Unix, and a proxy in front to shield its threads from slow clients.
"""

import gc
import socket
import sys
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import waitress
from django.db import connections
from django.urls import get_resolver

THREADS = 8
GRACE_SECONDS = 10
BACKLOG = 2048


def run_web_server(
    application: WSGIApplication,
    listener: socket.socket,
    *,
    processes: int,
    scheme: str,
    when_ready: Callable[[], None],
) -> None:
    """Serves until it is told to stop."""

    def with_scheme(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ["wsgi.url_scheme"] = scheme
        return application(environ, start_response)

    get_resolver().check()  # imports every view now, so that the first visitor does not wait
    connections.close_all()  # a forked process must not share one
    gc.freeze()  # or each full collection walks all that was imported, while requests wait
    gc.set_threshold(20_000)  # more objects than a request makes, so that it is seldom interrupted
    when_ready()
    if processes == 1:
        _run_waitress(with_scheme, listener)
    else:
        _run_gunicorn(with_scheme, listener, processes)


def _run_waitress(application: WSGIApplication, listener: socket.socket) -> None:
    waitress.create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        connection_limit=900,
        outbuf_high_watermark=2_000_000,  # bytes of a long download that are held at once
        asyncore_use_poll=True,
        clear_untrusted_proxy_headers=False,  # as gunicorn does: the application decides
        ident="venire",
    ).run()


def _run_gunicorn(application: WSGIApplication, listener: socket.socket, processes: int) -> None:
    # These cannot be imported on Windows.
    from gunicorn.app.base import BaseApplication
    from gunicorn.glogging import Logger

    class OurLog(Logger):
        def setup(self, cfg: object) -> None:
            super().setup(cfg)
            self.error_log.handlers, self.error_log.propagate = [], True

    options = {
        "bind": [f"fd://{each.detach()}" for each in _listeners(listener, processes)],
        "pre_fork": _give_own_listener,
        "workers": processes,
        "worker_class": "gthread",
        "threads": THREADS,
        "keepalive": 150,  # longer than a proxy keeps an idle connection, so that it closes first
        "graceful_timeout": GRACE_SECONDS,
        "limit_request_line": 8190,
        "control_socket_disable": True,
        "logger_class": OurLog,
        "loglevel": "warning",
    }

    class Server(BaseApplication):
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> WSGIApplication:
            return application

    Server().run()


def _listeners(first: socket.socket, processes: int) -> list[socket.socket]:
    """Returns a socket for each process on Linux, which then deals the connections out evenly.

    From one socket, the quickest process may take most of a crowd, and it has only one core.
    """
    if sys.platform != "linux":
        return [first]
    first.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    options: dict[str, Any] = {"family": first.family, "backlog": BACKLOG, "reuse_port": True}
    others = [socket.create_server(first.getsockname(), **options) for _ in range(processes - 1)]
    return [first, *others]


def _give_own_listener(server: Any, process: Any) -> None:
    """Gives a new process the socket that no other has. Connections wait there while it starts."""
    taken = [listener for other in server.WORKERS.values() for listener in other.sockets]
    process.sockets = [min(server.LISTENERS, key=taken.count)]
