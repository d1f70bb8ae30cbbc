"""What was forgotten in the index of one folder. It stays out until a caller opens that folder again."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from second_brain.errors import StorageError
from second_brain.index.sources import Root, Sources
from second_brain.storage.sqlite import MAKE_ROOM

_FORGOTTEN = "forgotten.jsonl"


def keep_out(index_folder: Path, path: Path) -> None:
    try:
        with (index_folder / _FORGOTTEN).open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps(str(path))}")
    except OSError as error:
        raise StorageError(f"Cannot use {index_folder}: {error.strerror}. {MAKE_ROOM}") from error


def let_back_in(index_folder: Path) -> None:
    with suppress(OSError):
        (index_folder / _FORGOTTEN).unlink()


def sources_of_folder(index_folder: Path, roots: Iterable[Root]) -> Sources:
    forgotten = set()
    with suppress(OSError):
        for line in (index_folder / _FORGOTTEN).read_bytes().splitlines():
            with suppress(ValueError):  # A line is blank, or was cut short by a kill.
                forgotten.add(Path(json.loads(line)))
    kept = tuple(root for root in roots if not any(map(root.path.is_relative_to, forgotten)))
    return Sources(kept, frozenset(forgotten))
