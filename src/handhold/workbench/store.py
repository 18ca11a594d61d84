"""The work on disk: one SQLite file, so that a change is whole or absent and no name is a path."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from handhold.errors import HandholdError

FILE_NAME = "work.sqlite"
_SET_UP = """
    PRAGMA locking_mode = EXCLUSIVE;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS skills (
        id INTEGER PRIMARY KEY AUTOINCREMENT, shelf TEXT, name TEXT, skill BLOB, waiting BLOB
    );
    CREATE TABLE IF NOT EXISTS choices (what TEXT PRIMARY KEY, value);
    COMMIT;
"""
_FIXES = {
    "SQLITE_BUSY": "Another workbench is using it. Close that one, or choose another folder.",
    "SQLITE_NOTADB": "It is damaged. Restore it from a copy, or choose another folder.",
    "SQLITE_CORRUPT": "It is damaged. Restore it from a copy, or choose another folder.",
}


class Row(NamedTuple):
    """A skill file's contents, and those of the takes that wait for an answer."""

    id: int | None
    name: str
    skill: bytes
    waiting: bytes


class Store:
    """The skills of every scene, and what was chosen last. It is locked until `close`."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        folder.mkdir(parents=True, exist_ok=True)
        with self._explained():  # It is opened on the main thread, and then used on the server's.
            self._database = sqlite3.connect(
                self.path, timeout=0, isolation_level=None, check_same_thread=False
            )
            self._database.executescript(_SET_UP)

    def rows(self, shelf: str) -> list[Row]:
        """The skills on a shelf, oldest first."""
        query = "SELECT id, name, skill, waiting FROM skills WHERE shelf = ? ORDER BY id"
        with self._explained():
            return [Row(*row) for row in self._database.execute(query, (shelf,))]

    def put(self, shelf: str, row: Row) -> int | None:
        """Add or replace a skill, and return its id."""
        statement = "REPLACE INTO skills (shelf, id, name, skill, waiting) VALUES (?, ?, ?, ?, ?)"
        return self._run(statement, shelf, *row).lastrowid

    def remove(self, row_id: int | None) -> None:
        """Forget a skill."""
        self._run("DELETE FROM skills WHERE id = ?", row_id)

    def choice(self, what: str) -> Any:
        """What `choose` was last given, or `None`."""
        row = self._run("SELECT value FROM choices WHERE what = ?", what).fetchone()
        return row and row[0]

    def choose(self, what: str, value: str | int | None) -> None:
        """Remember a choice, such as the scene."""
        if value != self.choice(what):  # Each write waits for the disk.
            self._run("REPLACE INTO choices VALUES (?, ?)", what, value)

    def close(self) -> None:
        """Give up the lock."""
        self._database.close()

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        with self._explained():
            return self._database.execute(statement, values)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            other = f"Cannot keep the work there: {error}. Check the disk and the permissions."
            raise HandholdError(
                f"{self.path}: {_FIXES.get(error.sqlite_errorname, other)}"
            ) from error
