"""Which reader takes which kind of file."""

from collections.abc import Callable
from importlib import import_module

from second_brain.notes.model import Outline

# Named rather than imported: most of these libraries are slow to load, and most folders need none.
_READERS = {"markdown.read_markdown": ".md .markdown .mdx .mdown", "plain.read_plain": ".txt .text"}
_BY_EXTENSION = {extension: name for name, extensions in _READERS.items() for extension in extensions.split()}
EXTENSIONS = frozenset(_BY_EXTENSION)
LIGHT_EXTENSIONS = frozenset({".md", ".markdown", ".mdx", ".mdown", ".txt", ".text"})


def reader_for(extension: str) -> Callable[[bytes], Outline]:
    module, _, function = _BY_EXTENSION[extension.lower()].rpartition(".")
    reader: Callable[[bytes], Outline] = getattr(import_module(f"second_brain.notes.{module}"), function)
    return reader
