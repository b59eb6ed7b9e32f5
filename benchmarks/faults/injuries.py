"""The faults. Each is a context manager: the harm lasts for the block, and is then let heal."""

import os
import random
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import psutil
import redis

from tests.support.stack import Stack

DISK_BYTES = 1000 * 2**20  # it also holds two databases for each round of killed commands

Fault = Callable[[Stack], AbstractContextManager[None]]


@contextmanager
def small_disk(folder: Path) -> Iterator[bool]:
    """A file system of our own in memory. Yields whether this account may mount one."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES},mode=755", "tmpfs", folder]
    is_mounted = subprocess.run(mount, capture_output=True, check=False).returncode == 0
    try:
        yield is_mounted
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def fill_disk(stack: Stack) -> Iterator[None]:
    assert stack.volumes.is_mount(), "only a disk of our own is filled"
    assert shutil.disk_usage(stack.volumes).total <= DISK_BYTES
    ballast = stack.volumes / "ballast"
    with ballast.open("wb", buffering=0) as stream:
        for size in (2**24, 2**18, 2**12):
            with suppress(OSError):
                while True:
                    os.posix_fallocate(stream.fileno(), ballast.stat().st_size, size)
    try:
        yield
    finally:
        ballast.unlink()


@contextmanager
def kill_web_process(stack: Stack) -> Iterator[None]:
    random.choice(psutil.Process(stack.processes["web"].pid).children()).kill()
    yield


@contextmanager
def flush_redis(stack: Stack) -> Iterator[None]:
    with redis.from_url(stack.environment("web")["REDIS_URL"]) as client:
        client.flushall()
    yield


def killing(name: str) -> Fault:
    """The whole service at once. It is started again as Docker would, without waiting."""

    @contextmanager
    def kill(stack: Stack) -> Iterator[None]:
        stack.stop(name, signal.SIGKILL)
        stack.start(name)
        yield

    return kill


def stopping(name: str, how: signal.Signals) -> Fault:
    @contextmanager
    def stop(stack: Stack) -> Iterator[None]:
        stack.stop(name, how)
        yield
        stack.start(name)
        stack.wait_until_healthy(name)

    return stop


REDIS_STOPPED, DISK_FULL = "Redis stopped", "disk full"

ON_ANY = {
    "kill -9 of one web process": kill_web_process,
    "kill -9 of the whole web server": killing("web"),
    "kill -9 of the worker": killing("worker"),
    DISK_FULL: fill_disk,
}
AT_SCALE = {
    "PostgreSQL restarted": stopping("postgres", signal.SIGINT),
    "kill -9 of PostgreSQL": stopping("postgres", signal.SIGKILL),
    "Redis flushed": flush_redis,
    REDIS_STOPPED: stopping("redis", signal.SIGKILL),
    "S3 stopped": stopping("storage", signal.SIGKILL),
}
