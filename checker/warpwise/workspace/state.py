"""Small JSON files in a copy's `.warpwise` folder, each a format version and one table."""

import contextlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warpwise.diagnostics.errors import NewerFormat
from warpwise.diagnostics.terminal import warn
from warpwise.workspace.folder import STATE, back_up, write_whole

VERSION = 1
MAX_BYTES = 1 << 20
LOCK_SECONDS = 10


@dataclass(frozen=True)
class StateFile:
    """A small JSON file in a copy's `.warpwise` folder: a format version and one table."""

    name: str
    table: str  # the key under which the table stands
    is_valid: Callable[[Any], bool]  # whether a value can stand in the table
    remedy: str  # what to say when the file is damaged

    def read(self, root: Path) -> dict[str, Any]:
        """Needs no lock, since the file is only ever replaced whole."""
        path = root / STATE / self.name
        if document := self._load(path):
            return document[self.table]
        warn(f"{path} is damaged. {self.remedy}")
        return {}

    @contextlib.contextmanager
    def editing(self, root: Path) -> Iterator[dict[str, Any]]:
        """The table, which is saved afterwards if it has changed. Other writers wait meanwhile."""
        from filelock import FileLock

        path = root / STATE / self.name
        path.parent.mkdir(exist_ok=True)
        # The system releases the lock of a process that is killed.
        with FileLock(path.with_suffix(".lock"), timeout=LOCK_SECONDS):
            document = self._load(path)
            if document is None:
                warn(f"{path} is damaged, and is kept as {back_up(path, 'damaged').name}. {self.remedy}")
                path.unlink()
                document = {"version": VERSION, self.table: {}}
            before = json.dumps(document)
            yield document[self.table]
            if json.dumps(document) != before:
                write_whole(path, (json.dumps(document, indent=1, sort_keys=True) + "\n").encode())

    def _load(self, path: Path) -> dict[str, Any] | None:
        """None if the file is damaged."""
        try:
            with path.open("rb") as file:
                document = json.loads(file.read(MAX_BYTES))
            if document["version"] > VERSION:
                advice = "upgrade to go on using it"
                raise NewerFormat(f"{path} was written by a newer Warpwise, and is left as it is: {advice}")
            if document["version"] == VERSION and all(map(self.is_valid, document[self.table].values())):
                return document
        except FileNotFoundError:
            return {"version": VERSION, self.table: {}}
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            pass
        return None
