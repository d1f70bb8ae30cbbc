"""Why a file or folder is left out: ignore files, Obsidian's settings, and names that give it away."""

import json
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from second_brain.index.catalogue import PICTURE
from second_brain.notes.formats import EXTENSIONS, awaits_ocr, is_export
from second_brain.notes.secret_names import SECRET_NAME

RULE_FILES = (".gitignore", ".brainignore", ".obsidian")
PLACEHOLDER = "cloud placeholder: not downloaded"
_FILTERED = "excluded in Obsidian"
# A `!pattern` meant for git must not bring back what Obsidian or a .brainignore keeps out.
_STRENGTH = {"ignored by .gitignore": -1, "ignored by .brainignore": 1}
_PICTURES = frozenset(".png .jpg .jpeg .gif .webp .svg .bmp .tif .tiff .heic .heif .avif .ico".split())
_TOOL_FOLDERS = frozenset({"node_modules", "__pycache__", "__MACOSX", "site-packages"})
_BY_NAME = {
    "likely a secret": SECRET_NAME,
    "sync conflict": r"\.sync-conflict-\d|\([^)]*conflicted copy|\(conflict(ed)?( \d{4}-\d\d|\))|_conflict-\d{8}",
    "drawing data": r"\.(excalidraw|drawio|tldr)$",
    PLACEHOLDER: r"^\..+\.icloud$",
    "hidden": r"^\.",
    "an editor's temporary file": r"^~\$|~$|^#.*#$|\.(swp|tmp)$",
}
_PATTERNS = [(re.compile(pattern, re.IGNORECASE), reason) for reason, pattern in _BY_NAME.items()]
_ANY_PATTERN = re.compile("|".join(_BY_NAME.values()), re.IGNORECASE)


def reason_by_name(name: str, is_folder: bool) -> str | None:
    if is_folder:
        return "hidden" if name.startswith(".") else "a tool's own folder" if name in _TOOL_FOLDERS else None
    if _ANY_PATTERN.search(name):
        return next(reason for pattern, reason in _PATTERNS if pattern.search(name))
    extension = os.path.splitext(name)[1].lower()
    if extension in EXTENSIONS or awaits_ocr(name) or is_export(name):
        return None
    return PICTURE if extension in _PICTURES else f"unsupported type ({extension or 'no extension'})"


@dataclass(frozen=True)
class Rule:
    """`test` takes a path below `base`, and gives True to exclude, False to include or None."""

    base: str
    reason: str
    test: Callable[[str], bool | None]

    def opinion_on(self, path: str, is_folder: bool) -> bool | None:
        return self.test(path[len(self.base) :].lstrip(os.sep).replace(os.sep, "/") + ("/" if is_folder else ""))


def reason_by_rules(rules: tuple[Rule, ...], path: str, is_folder: bool) -> str | None:
    """The strongest rule that has an opinion wins; among equals the innermost, as in git."""
    for rule in reversed(sorted(rules, key=lambda rule: _STRENGTH.get(rule.reason, 0))):
        if (excluded := rule.opinion_on(path, is_folder)) is not None:
            return rule.reason if excluded else None
    return None


def rules_within(rules: tuple[Rule, ...], folder: str) -> tuple[Rule, ...]:
    """For a folder that was added though the rules leave it out whole, only Obsidian's other filters still hold."""
    if not reason_by_rules(rules, folder, is_folder=True):
        return rules
    return tuple(rule for rule in rules if rule.reason == _FILTERED and not rule.opinion_on(folder, is_folder=True))


def rules_in(folder: str) -> tuple[Rule, ...]:
    """The rules that a folder's own files set for everything below it."""
    rules = list(obsidian_rules(folder))
    if os.path.isfile(os.path.join(folder, "logseq", "config.edn")):
        rules.append(Rule(folder, "Logseq's settings and backups", lambda path: path == "logseq/" or None))
    for name in RULE_FILES[:2]:
        if os.path.isfile(file := os.path.join(folder, name)):
            rules.append(Rule(folder, f"ignored by {name}", _ignore_file(Path(file))))
    return tuple(rules)


@contextmanager
def _forgiving_patterns() -> Iterator[None]:
    """Pass over a malformed pattern, as git does, and keep Python's remarks on `[[` off the terminal."""
    with suppress(ValueError, re.error), warnings.catch_warnings(action="ignore", category=FutureWarning):
        yield


def _ignore_file(file: Path) -> Callable[[str], bool | None]:
    from pathspec import GitIgnoreSpec

    from second_brain.notes.decoding import decode

    spec = GitIgnoreSpec([])
    for line in decode(file.read_bytes()).splitlines():
        with _forgiving_patterns():
            spec += GitIgnoreSpec.from_lines([line], backend="simple")
    return lambda path: spec.check_file(path).include


def obsidian_rules(folder: str) -> tuple[Rule, ...]:
    if not os.path.isdir(name := os.path.join(folder, ".obsidian")):
        return ()
    settings = Path(name)
    templates = [
        _setting(settings / "templates.json", "folder"),
        _setting(settings / "plugins/templater-obsidian/data.json", "templates_folder"),
    ]
    folders = {f"{name.strip('/')}/" for name in templates if isinstance(name, str) and name.strip("/")}
    filters = _setting(settings / "app.json", "userIgnoreFilters")
    patterns = []
    for text in filters if isinstance(filters, list) else []:
        is_pattern = len(text := str(text)) > 2 and text[0] == text[-1] == "/"
        with _forgiving_patterns():
            patterns.append(re.compile(text[1:-1] if is_pattern else f"^{re.escape(text)}", re.IGNORECASE))
    return (
        Rule(folder, "Obsidian's template folder", lambda path: path in folders or None),
        *(Rule(folder, _FILTERED, partial(_matches, pattern)) for pattern in patterns),
    )


def _matches(pattern: re.Pattern[str], path: str) -> bool | None:
    return bool(pattern.search(path)) or None


def _setting(file: Path, key: str) -> Any:
    try:
        return json.loads(file.read_bytes()).get(key)
    except (OSError, ValueError, AttributeError):
        return None
