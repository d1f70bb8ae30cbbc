"""Follows edits as they happen."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from second_brain.errors import BrainError
from second_brain.index.sources import Sources
from second_brain.indexing.exclusions import RULE_FILES
from second_brain.indexing.indexer import Indexer
from second_brain.indexing.scan import behind_stub
from second_brain.indexing.signature import signature_of
from second_brain.indexing.sync import Changes

_QUIET_MILLISECONDS = 100
_LONGEST_BURST_MILLISECONDS = 700
_LOOK_AROUND_MILLISECONDS = 500
_RETRY_SECONDS = 5
# No event tells that a reader is due for another try, or that the rules of a vault around a root have changed.
_FULL_PASS_SECONDS = 600
# Linux watches a tree folder by folder, and watchfiles gives up on the rest at the first that it may not read.
_STOPS_AT_UNREADABLE = sys.platform == "linux"
logger = logging.getLogger(__name__)


class Watcher:
    """One thread takes edits into keyword search at once; another embeds and reads slow documents."""

    def __init__(self, indexer: Indexer, sources: Callable[[], Sources], on_change: Callable[[Changes], None]) -> None:
        self._indexer = indexer
        self._sources = sources
        self._on_change = on_change
        self._stop = threading.Event()
        self._slow_work = threading.Event()
        self._slow_paths: list[Collection[Path] | None] = []
        self._threads = [threading.Thread(target=work, daemon=True) for work in (self._follow, self._finish)]
        self._unreadable: set[Path] = set()
        self.searchable = threading.Event()
        """Set once the first quick pass is over."""

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stop.set()
        self._slow_work.set()
        for thread in self._threads:
            thread.join(2)

    def _follow(self) -> None:
        polling = None
        while not self._stop.is_set():
            try:
                self._follow_roots(polling)
            except BrainError as error:
                logger.warning("%s", error)
                self.searchable.set()
                self._stop.wait(_RETRY_SECONDS)
            except FileNotFoundError:
                self._stop.wait(_LOOK_AROUND_MILLISECONDS / 1000)  # A root went just as it was looked at.
            except (OSError, RuntimeError) as error:
                logger.warning("Change notifications failed (%s); polling instead.", error)
                self._stop.wait(_RETRY_SECONDS if polling else 0)
                polling = True
            except Exception as error:
                # If this thread ended, every later question would be answered from stale notes.
                logger.warning("Following your notes failed (%r); trying again.", error)
                self.searchable.set()
                self._stop.wait(_RETRY_SECONDS)

    def _follow_roots(self, polling: bool | None) -> None:
        """Returns when a folder is added, forgotten, unplugged, plugged in or replaced, or needs a watch of its own."""
        present = self._present_roots()
        folders = [path for path in present if path.is_dir()]
        # Single files are polled: saving may replace them, and the folder around them may be huge.
        files = dict.fromkeys(present.keys() - folders, "")
        readable, unreadable = _folders_in(folders) if _STOPS_AT_UNREADABLE and not polling else ([], set())
        for folder in sorted(unreadable - self._unreadable):
            logger.warning("%s cannot be read, so it is not watched. Everything around it is.", folder)
        self._unreadable = unreadable
        events = self._events(readable if unreadable else folders, polling, recursive=not unreadable)
        for number, changed in enumerate(events):
            if self._present_roots() != present:
                return
            before, files = files, {path: signature_of(path.stat()) for path in files}
            changed |= {path for path in files if files[path] != before[path]}
            # The first full pass runs once the watch is in place, so that no edit falls between them.
            if number == 0:
                self._absorb(None)
            elif paths := {meant for path in changed if (meant := _affected(path))}:
                self._absorb(paths)
            arrived = [path for path in changed if os.path.isdir(path) and _affected(path)]
            if unreadable and (arrived or (number == 0 and _folders_in(folders)[0] != readable)):
                return
            if readable and _folders_in(arrived)[1]:
                return

    def _events(self, folders: list[Path], polling: bool | None, *, recursive: bool) -> Iterator[set[Path]]:
        """The paths that changed, or none after a quiet spell."""
        import watchfiles

        while not folders:
            yield set()
            if self._stop.wait(_LOOK_AROUND_MILLISECONDS / 1000):
                return
        for batch in watchfiles.watch(
            *folders,
            watch_filter=None,
            step=_QUIET_MILLISECONDS,
            debounce=_LONGEST_BURST_MILLISECONDS,
            rust_timeout=_LOOK_AROUND_MILLISECONDS,
            yield_on_timeout=True,
            stop_event=self._stop,
            recursive=recursive,
            force_polling=polling,
            ignore_permission_denied=True,
        ):
            # A folder that a link also leads to is reported under just one of its names.
            yield {Path(name) for _, path in batch for name in (behind_stub(path), os.path.realpath(path))}

    def _present_roots(self) -> dict[Path, int]:
        roots = [root.path for root in self._sources().roots if not root.is_missing()]
        return {path: path.stat().st_ino if path.is_dir() else 0 for path in roots}

    def _absorb(self, paths: Collection[Path] | None) -> None:
        changes = self._indexer.catch_up(paths)
        self.searchable.set()
        self._on_change(changes)
        if changes.behind:
            self._slow_paths.append(paths)
            self._slow_work.set()

    def _finish(self) -> None:
        next_full_pass = time.monotonic() + _FULL_PASS_SECONDS
        while not self._stop.is_set():
            self._slow_work.wait(max(next_full_pass - time.monotonic(), 0))
            if time.monotonic() >= next_full_pass:
                self._slow_paths.append(None)
                next_full_pass = time.monotonic() + _FULL_PASS_SECONDS
            self._slow_work.clear()
            while self._slow_paths and not self._stop.is_set():
                try:
                    self._on_change(self._indexer.sync(self._slow_paths.pop(0), should_stop=self._stop.is_set))
                except Exception as error:
                    logger.warning("Indexing in the background failed: %s", error)


def _folders_in(tops: list[Path]) -> tuple[list[Path], set[Path]]:
    """Those that can be read and those that cannot, each once. Links are followed, as watchfiles does."""
    readable, unreadable, seen, waiting = [], set(), set(), list(tops)
    while waiting:
        folder = waiting.pop()
        try:
            facts = folder.stat()
            if (facts.st_dev, facts.st_ino) not in seen:
                seen.add((facts.st_dev, facts.st_ino))
                with os.scandir(folder) as entries:
                    waiting += [Path(entry) for entry in entries if _is_folder(entry)]
                readable.append(folder)
        except PermissionError:
            unreadable.add(folder)
        except OSError:
            continue  # It has just gone.
    return readable, unreadable


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def _affected(path: Path) -> Path | None:
    """What to scan again after a change: a rule file affects its whole folder, and git's files nothing."""
    for above in (path, *path.parents):
        if above.name == ".git":
            return None
        if above.name in RULE_FILES:
            return None if path.name.startswith("workspace") else above.parent
    return path
