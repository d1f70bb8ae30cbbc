from datetime import date
from io import BytesIO
from pathlib import PurePath
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from second_brain.notes.reading import read_note


@pytest.fixture
def read():
    """The note in some text, some bytes, or a document that can save itself."""

    def read(name, content):
        if hasattr(content, "save"):
            content.save(saved := BytesIO())
            content = saved.getvalue()
        return read_note(PurePath(name), content.encode() if isinstance(content, str) else content, date(2025, 1, 1))

    return read


@pytest.fixture
def zipped():
    def zipped(members):
        with ZipFile(saved := BytesIO(), "w", ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return saved.getvalue()

    return zipped
