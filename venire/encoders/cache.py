"""Embeddings on disk, under a digest of the model and the content."""

import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

KEPT_DAYS = 30
DAY = 86_400
_TABLE = "CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, day INTEGER, vector BLOB)"


@dataclass(frozen=True)
class EmbeddingCache:
    """One SQLite file that processes share. A full disk or a damaged file only costs time."""

    path: Path

    @classmethod
    def in_home(cls, home: Path) -> "EmbeddingCache":
        return cls(home / "embeddings.sqlite3")

    def read(self, keys: Sequence[bytes]) -> dict[bytes, np.ndarray]:
        """Returns the embeddings that it has for a few hundred keys, and marks them as used."""
        found, among = {}, f"key IN ({','.join('?' * len(keys))})"
        with suppress(sqlite3.Error, OSError), self._open() as database:
            rows = database.execute(f"SELECT key, vector FROM embeddings WHERE {among}", keys)
            found = {key: np.frombuffer(vector, "<f4") for key, vector in rows}
            marking = f"UPDATE embeddings SET day = ? WHERE day < ? AND {among}"
            database.execute(marking, [_today(), _today(), *keys])
        return found

    def write(self, vectors: Mapping[bytes, np.ndarray]) -> None:
        rows = [(key, _today(), each.astype("<f4").tobytes()) for key, each in vectors.items()]
        with suppress(sqlite3.Error, OSError), self._open() as database:
            database.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?)", rows)

    def delete_unused(self) -> None:
        """Deletes what has not been used for `KEPT_DAYS`, such as a deleted study's embeddings."""
        if self.path.exists():
            with suppress(sqlite3.Error, OSError), self._open() as database:
                database.execute("DELETE FROM embeddings WHERE day < ?", [_today() - KEPT_DAYS])

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                database.execute("PRAGMA auto_vacuum = FULL")
                database.execute("PRAGMA secure_delete = ON")
                database.execute(_TABLE)
                yield database
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self.path.unlink(missing_ok=True)  # the next use starts afresh
            raise


def _today() -> int:
    return int(time.time() // DAY)
