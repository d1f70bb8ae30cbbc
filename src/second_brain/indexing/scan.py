"""Walks the folders and says which files to read, and why not the others."""

import os
import stat
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from second_brain.index.paths import at_and_above
from second_brain.index.sources import Sources
from second_brain.indexing.exclusions import (
    PLACEHOLDER,
    Rule,
    obsidian_rules,
    reason_by_name,
    reason_by_rules,
    rules_in,
    rules_within,
)
from second_brain.indexing.repositories import code_rules
from second_brain.indexing.signature import signature_of
from second_brain.notes.model import UnreadableFileError

DEEPEST_FOLDER = 64
_WINDOWS_NOT_LOCAL = 0x1000 | 0x40000 | 0x400000  # offline, recall on open, recall on data access
_MACOS_DATALESS = 0x40000000


@dataclass
class Scan:
    files: dict[str, str] = field(default_factory=dict)
    """Each readable file's signature, by path."""
    skipped: dict[str, str] = field(default_factory=dict)
    kept: set[Path] = field(default_factory=set)
    """Out of reach for now: whatever is indexed at or below these stays."""


def is_placeholder(facts: os.stat_result) -> bool:
    """Whether opening the file would make a cloud service download it."""
    windows, macos = getattr(facts, "st_file_attributes", 0), getattr(facts, "st_flags", 0)
    return bool(windows & _WINDOWS_NOT_LOCAL or macos & _MACOS_DATALESS)


def icloud_stub(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}.icloud")


def behind_stub(path: str) -> str:
    """The file that an iCloud stub stands for. Any other path stands for itself."""
    folder, name = os.path.split(path)
    real = os.path.join(folder, name[1:].removesuffix(".icloud"))
    return real if icloud_stub(real) == path else path


class Scanner:
    def __init__(self, sources: Sources, own_folders: Collection[Path], *, follow_links: bool) -> None:
        self._sources = sources
        self._roots = {str(root.path) for root in sources.roots}
        self._left_out = dict.fromkeys(map(str, own_folders), "Second Brain's own data")
        self._left_out |= dict.fromkeys(map(str, sources.forgotten), "forgotten; `brain add` brings it back")
        self._follow_links = follow_links
        self._followed: list[Path] = []
        self._scan = Scan()

    def scan(self, within: Collection[Path] | None = None) -> Scan:
        """Everything, or only what lies at or below some paths."""
        wanted, starts = set(within or ()), defaultdict(list)
        for path in within or ():
            starts[self._sources.root_of(path)].append(path)
        for root in self._sources.roots:
            if root.is_missing():
                self._scan.kept.add(root.path)
            elif within is None or not wanted.isdisjoint(at_and_above(root.path)):
                self._visit_root(root.path, None)
            elif root in starts:
                self._visit_root(root.path, [path.relative_to(root.path).parts for path in starts[root]])
        return self._scan

    def _visit_root(self, root: Path, only: list[tuple[str, ...]] | None) -> None:
        """A folder keeps the rules of a root around it, and Obsidian's rules of a vault around it, added or not."""
        rules: tuple[Rule, ...] = ()
        for folder, inner in pairwise([*reversed(root.parents), root]):
            with suppress(OSError, UnreadableFileError):  # The outer folder's scan reports it.
                rules += rules_in(str(folder)) if self._sources.root_of(folder) else obsidian_rules(str(folder))
            rules = rules_within(rules, str(inner))
        self._visit(str(root), rules, 0, only)

    def _visit(self, path: str, rules: tuple[Rule, ...], depth: int, only: list[tuple[str, ...]] | None) -> None:
        """`only` holds the routes to follow from here; None means all."""
        scan = self._scan
        try:
            facts = os.lstat(path)
            is_link = stat.S_ISLNK(facts.st_mode) or getattr(facts, "st_reparse_tag", 0) == 0xA0000003
            is_folder = os.path.isdir(path) if is_link else stat.S_ISDIR(facts.st_mode)
            reason = self._reason_to_leave(path, rules, is_folder, depth)
            if is_link and not reason:
                reason, facts = self._reason_not_to_follow(path), os.stat(path)
            if reason == PLACEHOLDER and os.path.lexists(path := behind_stub(path)):
                return  # The download has arrived, and the stub is about to go.
            if reason == PLACEHOLDER or (not reason and not is_folder and is_placeholder(facts)):
                scan.skipped[path] = PLACEHOLDER
                scan.kept.add(Path(path))
            elif reason:
                scan.skipped[path] = reason.encode(errors="replace").decode()  # It may name a link's target.
            elif is_folder:
                self._enter(path, rules + rules_in(path) + code_rules(path, is_added=depth == 0), depth, only)
            elif stat.S_ISREG(facts.st_mode):
                scan.files[path] = signature_of(facts)
            else:
                scan.skipped[path] = "not a regular file"
        except FileNotFoundError:
            if os.path.islink(path):
                scan.skipped[path] = "a link to something that does not exist"
            elif os.path.exists(stub := icloud_stub(path)):
                self._visit(stub, rules, depth, None)
        except (OSError, UnreadableFileError) as error:
            scan.skipped[path] = f"cannot be read: {getattr(error, 'strerror', error)}"

    def _enter(self, folder: str, rules: tuple[Rule, ...], depth: int, only: list[tuple[str, ...]] | None) -> None:
        routes: dict[str, list[tuple[str, ...]]] = {}
        for route in only if only and all(only) else []:
            routes.setdefault(route[0], []).append(route[1:])
        for name in sorted(routes or os.listdir(folder)):
            path = os.path.join(folder, name)
            if not name.isascii() and (readable := path.encode(errors="replace").decode()) != path:
                self._scan.skipped[readable] = "its name is not valid Unicode; rename it"
            elif path not in self._roots:
                self._visit(path, rules, depth + 1, routes.get(name))

    def _reason_to_leave(self, path: str, rules: tuple[Rule, ...], is_folder: bool, depth: int) -> str | None:
        if depth == 0:
            return None if is_folder else reason_by_name(os.path.basename(path), is_folder)
        if depth > DEEPEST_FOLDER:
            return f"nested more than {DEEPEST_FOLDER} folders deep"
        by_name = reason_by_name(os.path.basename(path), is_folder)
        return self._left_out.get(path) or by_name or reason_by_rules(rules, path, is_folder)

    def _reason_not_to_follow(self, path: str) -> str | None:
        target = Path(os.path.realpath(path))
        if self._sources.root_of(target) or any(map(target.is_relative_to, self._followed)):
            return f"a link to {target}, which is scanned once, under one name"
        if not self._follow_links:
            return f"a link that leaves the folder, to {target}; set follow_links = true to follow it"
        if any(seen.is_relative_to(target) for seen in [*self._followed, *map(Path, self._roots)]):
            return f"a link to {target}, which holds a folder that is scanned already"
        left_out = (reason for path, reason in self._left_out.items() if target.is_relative_to(path))
        if reason := next(left_out, None) or reason_by_name(target.name, target.is_dir()):
            return f"a link to {target}: {reason}"
        self._followed.append(target)
        return None
