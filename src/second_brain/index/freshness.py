"""What a reader of the index needs of whoever keeps it equal to the files."""

from collections.abc import Collection
from pathlib import Path
from typing import Protocol

WAITING = "not read yet; `brain sync` reads it now"


class Freshness(Protocol):
    def has_changed(self, path: str, signature: str) -> bool: ...

    def refresh(self, paths: Collection[Path] | None = None) -> None: ...
