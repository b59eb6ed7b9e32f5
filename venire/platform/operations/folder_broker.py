"""The broker of the default installation: Celery's own, but one that outlives a full disk."""

from queue import Empty
from typing import Any

from kombu.transport import filesystem


class Channel(filesystem.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        try:
            return super()._get(queue)
        except ValueError as error:
            # A message that was cut off would end the worker. The next sweep sends another.
            raise Empty from error


class Transport(filesystem.Transport):
    Channel = Channel
