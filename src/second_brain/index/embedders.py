"""Which embedder a collection gets."""

import threading
from collections.abc import Callable

from second_brain.encoders.embedder import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER, Embeds
from second_brain.encoders.store import model_identity
from second_brain.language.terms import ENGLISH


class EmbedderChoice:
    """The `embedder` setting: a model, `none`, or `auto` to follow the notes' language."""

    def __init__(self, setting: str, create: Callable[[str], Embeds]) -> None:
        self._setting = setting
        self.create = create
        self._current: Embeds | None = None
        self._lock = threading.Lock()

    def for_language(self, language: str) -> Embeds | None:
        if self._setting == "none":
            return None
        automatic = ENGLISH_EMBEDDER if language == ENGLISH else MULTILINGUAL_EMBEDDER
        name = automatic if self._setting == "auto" else self._setting
        with self._lock:
            if self._current is None or self._current.weights != model_identity(name):
                self._current = self.create(name)
            return self._current
