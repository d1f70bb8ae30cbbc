"""The process that finishes indexing after a one-shot question. It is not a command of its own."""

import os
import sys
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from second_brain.config import Settings
from second_brain.deps import Parts
from second_brain.indexing.background import LOCK_NAME

if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    with (
        closing(Parts(Settings.load(), Path(sys.argv[1]) if sys.argv[1:] else None)) as parts,
        suppress(Timeout),
        FileLock(parts.index.folder / LOCK_NAME, timeout=1),
    ):
        parts.indexer.sync(should_stop=lambda: not parts.state.path.exists())
