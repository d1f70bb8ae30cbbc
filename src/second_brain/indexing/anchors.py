"""A scope names folders by path, so it holds only while they stay where they are."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from second_brain.errors import NotFoundError
from second_brain.index.scope import Anchor, Scope
from second_brain.index.sources import Sources

_ABSENT = ""
# The folder is not named, because this goes to the very caller that it is hidden from.
_MOVED = (
    "A folder that limits what can be seen here (--in or --exclude) was moved, renamed or deleted, so nothing is "
    "served. Put it back, or start again with its new name."
)
logger = logging.getLogger(__name__)


class Anchors:
    """`sources_for` gives the roots of every machine, and among them those of the given folders that hold notes."""

    def __init__(self, machine: str, sources_for: Callable[[Sequence[Path]], Sources]) -> None:
        self._machine = machine
        self._sources_for = sources_for
        self._reported: set[Anchor] = set()

    def anchored(self, scope: Scope) -> Scope:
        paths = [*filter(os.path.exists, scope.include), *scope.exclude]
        return replace(scope, anchors=tuple(Anchor(path, self._machine, _identity(path)) for path in paths))

    def confirm(self, scope: Scope) -> None:
        """Raises NotFoundError if a folder has moved. That may happen at any time, so call this after reading."""
        for anchor in scope.anchors:
            if anchor.machine == self._machine and not self._holds(anchor):
                if anchor not in self._reported:
                    self._reported.add(anchor)
                    logger.warning("%s is no longer the folder that --in or --exclude named.", anchor.path)
                raise NotFoundError(_MOVED)

    def _holds(self, anchor: Anchor) -> bool:
        if _identity(anchor.path) != anchor.identity:
            return False
        # All that can be known of another machine's folder is whether notes still lie in it.
        return anchor.identity != _ABSENT or anchor.path in {r.path for r in self._sources_for([anchor.path]).roots}


def _identity(path: Path) -> str:
    """A file goes by its folder, since saving may replace it. A link left in a folder's place is another folder."""
    try:
        real = Path(os.path.realpath(path, strict=True))
        return f"{(real if real.is_dir() else real.parent).stat().st_ino} {real.as_uri()}"
    except OSError:
        return _ABSENT
