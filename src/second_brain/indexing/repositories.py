"""Keeps a repository's code from flooding the notes around it."""

import os
import re

from second_brain.indexing.exclusions import Rule
from second_brain.notes.formats import CODE_EXTENSIONS

_PROJECT_FILES = ".git .hg .svn pyproject.toml setup.py package.json Cargo.toml go.mod pom.xml pyvenv.cfg".split()
_NOT_BY_HAND = re.compile(
    r"(?:^|/)(?:vendor(?:ed)?|third[-_]?party|dist|build|target|generated|venv|Pods|bower_components|[^/]+_files)/"
    r"|[.-](?:min|bundle|generated|pb|d)\.\w+$|_pb2(?:_grpc)?\.py$"
)
_IN_A_REPOSITORY = "code in a repository; `brain add` the repository itself to read it"


def code_rules(folder: str, *, is_added: bool) -> tuple[Rule, ...]:
    """What a folder means for the source code below it. Its other files are read as usual."""
    if is_added:
        return (Rule(folder, "vendored or generated code", lambda path: _if_code(path, _NOT_BY_HAND.search(path))),)
    if any(os.path.lexists(os.path.join(folder, name)) for name in _PROJECT_FILES):
        return (Rule(folder, _IN_A_REPOSITORY, lambda path: _if_code(path, True)),)
    return ()


def _if_code(path: str, is_left_out: object) -> bool | None:
    return True if is_left_out and os.path.splitext(path)[1].lower() in CODE_EXTENSIONS else None
