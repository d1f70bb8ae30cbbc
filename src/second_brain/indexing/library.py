"""The person's folders, as one caller sees them: adding, forgetting, remembering and staying fresh."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from second_brain.config import Settings
from second_brain.contracts import IndexStatus, NotePage, RelatedNotes, RetrievalFilters, SavedNote, SyncReport
from second_brain.errors import InvalidInputError, NotFoundError
from second_brain.index.catalogue import Catalogue
from second_brain.index.conditions import folders_meant
from second_brain.index.note_view import NoteView
from second_brain.index.paths import as_published, is_foreign
from second_brain.index.scope import Scope
from second_brain.index.sources import SourceRegistry, Sources
from second_brain.index.sqlite.index_file import IndexRebuiltError
from second_brain.indexing.background import finish_in_background
from second_brain.indexing.folder_index import keep_out
from second_brain.indexing.indexer import Indexer, Progress
from second_brain.indexing.paths import absolute_path, existing_path
from second_brain.indexing.sync import Changes
from second_brain.indexing.watch import Watcher
from second_brain.notes.cited import Cited
from second_brain.storage.drafts import remove_abandoned_drafts

# A scan quicker than this runs before every question; a slower one takes at most a twentieth of the time.
_QUICK_SCAN_SECONDS = 0.01
_SCAN_PAUSE_FACTOR = 20
_LONGEST_SCAN_PAUSE = 2.0
_FIRST_PASS_SECONDS = 30


def scope_of(
    include: Sequence[str | os.PathLike[str]],
    exclude: Sequence[str | os.PathLike[str]],
    private: bool,
    sources: Sources,
) -> Scope:
    """Raises NotFoundError for a folder that does not exist: a typo must not leave a diary open."""

    def meant(names: Sequence[str | os.PathLike[str]]) -> tuple[Path, ...]:
        return tuple(path for name in listed(names) for path in _existing_folders(name, sources))

    return Scope(meant(include), meant(exclude), private)


def listed(names: Sequence[str | os.PathLike[str]]) -> Sequence[str | os.PathLike[str]]:
    """One name in place of a list is that name, not its letters."""
    return [names] if isinstance(names, str | os.PathLike) else names


def _existing_folders(name: str | os.PathLike[str], sources: Sources) -> list[Path]:
    absolute_path(name)
    roots = [root.path for root in sources.roots]
    found = [path for path in folders_meant(name, roots) if os.path.exists(path) or path in roots]
    if not found:
        raise NotFoundError(f"There is no folder {os.fspath(name)!r}, here or among your notes.")
    return list(dict.fromkeys([*found, *(Path(os.path.realpath(path)) for path in found if os.path.exists(path))]))


def inbox_for(settings: Settings, scope: Scope) -> Path:
    """A caller confined to some folders saves notes in a part of the inbox that is its own."""
    inbox = settings.inbox or settings.home / "inbox"
    if replace(scope, exclude=()).allows(inbox):
        return inbox
    digest = hashlib.sha256(b"\0".join(sorted(map(bytes, scope.include)))).hexdigest()[:8]
    return inbox / f"{as_published(scope.include[0]).name.lstrip('.')}-{digest}"


class Library:
    def __init__(
        self,
        settings: Settings,
        registry: SourceRegistry,
        sources: Callable[[], Sources],
        indexer: Indexer,
        *,
        notes: Path | None,
        scope: Scope,
        confirm_scope: Callable[[Scope], None],
        progress: Progress | None,
        other_indexers: Callable[[], list[Indexer]],
        catalogue_for: Callable[[Scope], Catalogue],
    ) -> None:
        self._settings = settings
        self._registry = registry
        self._sources = sources
        self._indexer = indexer
        self._notes = notes
        self._progress = progress
        self._other_indexers = other_indexers
        self._confirm_scope = confirm_scope
        self._inbox = inbox_for(settings, Scope((notes,)) if notes else scope)
        self.scope = replace(scope, include=(*scope.include, self._inbox)) if scope.include else scope
        self._catalogue = catalogue_for(self.scope)
        self._watcher: Watcher | None = None
        self._next_scan = 0.0
        for folder in {settings.home, inbox_for(settings, Scope()), self._inbox}:
            remove_abandoned_drafts(folder, settings.home)

    def add(self, names: Sequence[str | os.PathLike[str]]) -> SyncReport:
        self._refuse_in_one_folder("add")
        paths = [existing_path(name) for name in names]
        self._registry.add(*paths)
        changes = self._indexer.sync(paths, progress=self._progress)
        forgotten = filter(self._sources().is_forgotten, paths)
        changes.notices += [f"{path} was forgotten while it was being added." for path in forgotten]
        return self._report(changes)

    def sync(self) -> SyncReport:
        return self._report(self._indexer.sync(progress=self._progress))

    def copy(self, copy_notes: Callable[[Progress | None], Changes]) -> SyncReport:
        return self._report(copy_notes(self._progress))

    def forget(self, name: str | os.PathLike[str]) -> SyncReport:
        self._refuse_in_one_folder("forget")
        path, sources = absolute_path(name), self._sources()
        typed = Path(os.path.abspath(os.path.expanduser(name)))
        if sources.root_of(typed) and not sources.root_of(path):
            path = typed  # What lies behind a followed link is indexed under the link's name.
        if is_foreign(name) and not os.path.lexists(path):
            path = Path(name)
        holder = sources.root_of(path)
        inside = holder is not None and (os.path.lexists(path) or holder.is_missing())
        known = inside or any(root.path.is_relative_to(path) for root in sources.roots)
        # Marked before it is erased: an indexer that writes after the erasure then finds the mark.
        if known:
            self._registry.forget(path)
        removed = [self._indexer.mending(lambda: self._indexer.erase(path))]
        for cached in self._other_indexers():
            with suppress(IndexRebuiltError), closing(cached.index):
                keep_out(cached.index.folder, path)
                removed.append(cached.erase(path))
        if not known and not any(removed):
            raise NotFoundError(f"{path} is not in the index. `brain status` lists what is.")
        return self._report(Changes(removed=max(removed)))

    def remember(
        self,
        text: str,
        title: str | None,
        tags: list[str],
        *,
        generated: bool,
        private: bool = False,
        properties: Mapping[str, object] = {},
    ) -> SavedNote:
        from second_brain.indexing.inbox import write_note

        if not self.scope.allows(self._inbox):
            raise InvalidInputError("The inbox is among the excluded folders, so nothing can be remembered here.")
        self._confirm_scope(self.scope)
        saved = write_note(
            self._inbox,
            self._settings.home,
            text,
            title,
            tags,
            generated=generated,
            private=private,
            properties=properties,
        )
        path = Path(saved.path)
        self._registry.add_remembered(path)
        self._indexer.catch_up([path])
        return saved

    def status(self) -> IndexStatus:
        if self._watcher:
            self._watcher.searchable.wait(_FIRST_PASS_SECONDS)
        with self._in_scope():
            return self._indexer.mending(self._catalogue.status)

    def read_note(self, name: str, heading: str | None, page: int, compact: bool = False) -> NotePage:
        with self.fresh(None):
            return self._indexer.mending(lambda: self._catalogue.read_note(name, heading, page, compact))

    def note_view(self, name: str, cited: Cited, page: int | None) -> NoteView:
        with self.fresh(None):
            return self._indexer.mending(lambda: self._catalogue.note_view(name, cited, page))

    def related(self, name: str, count: int) -> RelatedNotes:
        with self.fresh(None):
            return self._indexer.mending(lambda: self._catalogue.related(name, count))

    def watch(self, on_change: Callable[[SyncReport], None] | None) -> None:
        def tell(changes: Changes) -> None:
            if on_change and (changes.added or changes.updated or changes.removed or changes.embedded):
                on_change(self._report(changes))

        if self._watcher is None:
            self._watcher = Watcher(self._indexer, self._sources, tell)
            self._watcher.start()

    def stop_watching(self) -> None:
        if self._watcher:
            self._watcher.stop()
            self._watcher = None

    @contextmanager
    def fresh(self, filters: RetrievalFilters | None) -> Iterator[None]:
        """Catch up before a question. Slow work is started after it, so as not to compete with it."""
        if filters and filters.folder and self._sources().roots and self.scope == Scope():
            _existing_folders(filters.folder, self._catalogue.sources_for([filters.folder]))
        behind = False
        if self._watcher:
            self._watcher.searchable.wait(_FIRST_PASS_SECONDS)
        elif (started := time.monotonic()) >= self._next_scan:
            changes = self._indexer.catch_up(progress=self._progress)
            spent = time.monotonic() - started
            if spent > _QUICK_SCAN_SECONDS and not (changes.added or changes.updated):
                self._next_scan = time.monotonic() + min(spent * _SCAN_PAUSE_FACTOR, _LONGEST_SCAN_PAUSE)
            behind = changes.behind
        with self._in_scope():
            yield
        if behind and self._settings.background:
            finish_in_background(self._settings, self._indexer.index.folder, self._notes)

    @contextmanager
    def _in_scope(self) -> Iterator[None]:
        """Neither a result nor an error comes out if a folder that the scope names has moved."""
        self._confirm_scope(self.scope)
        try:
            yield
        finally:
            self._confirm_scope(self.scope)

    def _report(self, changes: Changes) -> SyncReport:
        return SyncReport(
            **dict(self.status()),
            added=changes.added,
            updated=changes.updated,
            removed=changes.removed,
            newly_embedded=changes.embedded,
            notices=changes.notices,
        )

    def _refuse_in_one_folder(self, verb: str) -> None:
        if self._notes:
            raise InvalidInputError(f"Cannot {verb}: this Brain searches {self._notes} alone.")
