"""Text to unit vectors."""

import re
import shutil
import tempfile
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import numpy as np

from second_brain.encoders.download import cached_checkpoint, download_checkpoint
from second_brain.encoders.head import Head, Role
from second_brain.encoders.network import Floats, LazyModel, Network
from second_brain.encoders.store import cache_folder
from second_brain.errors import ModelUnavailableError

ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Embeds(Hashable, Protocol):
    """A local model or a server's. Each method raises ModelUnavailableError when the model cannot be had."""

    name: str
    weights: str
    threads: int

    @property
    def identity(self) -> str:
        """What an index is stamped with. It is certain only once the model is loaded."""

    @property
    def remote(self) -> bool:
        """Whether text would leave this machine. If so, nothing of a private note may be given to it."""

    def load(self) -> object: ...
    def embed_query(self, text: str) -> Floats: ...
    def embed_passages(self, texts: Sequence[str]) -> Floats: ...
    def knows_word(self, word: str) -> bool: ...


class Embedder(LazyModel):
    job = "embed"
    remote = False
    _head: Head | None = None

    @property
    def identity(self) -> str:
        """An index whose vectors were made without the model's head is embedded again, and no other."""
        with suppress(ModelUnavailableError):
            if (head := self._head or self._head_at_hand()) and head.is_elaborate:
                return f"{self.weights}+head"
        return self.weights

    def embed_query(self, text: str) -> Floats:
        return self._embed(text, "query")

    def knows_word(self, word: str) -> bool:
        """Whether the vocabulary has the word whole, or with a plain ending: a sign that it is no typo."""
        stems = {word, re.sub("(s|ed|ing|ly)$", "", word), re.sub("(es|d)$", "", word)}
        return any(len(self.load().tokens(stem, framed=False)[0]) == 1 for stem in stems if len(stem) > 2)

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        self.load()
        with ThreadPoolExecutor(self.threads) as pool:
            return np.stack(list(pool.map(lambda text: self._embed(text, "passage"), texts)))

    def _embed(self, text: str, role: Role) -> Floats:
        network, head = self.load(), self._head
        assert head is not None
        prompt = head.prompts[role]
        [states] = network.run(*network.tokens(prompt + text))
        # The opening mark counts as part of the prompt, and the closing one does not.
        return head.vector(states, len(network.tokens(prompt)[0]) - 1 if prompt and not head.pools_prompt else 0)

    def _open(self) -> Network:
        network = super()._open()
        self._head = self._head_at_hand() or self._fetched_head(network)
        return network

    @property
    def _head_folder(self) -> Path:
        """Beside the converted model, so that a copy of the cache has it too."""
        converted = cache_folder(self._cache, self.name, self.job, self._precision)
        return converted.with_name(f"{converted.name}.head")

    def _head_at_hand(self) -> Head | None:
        if self.name in (ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER):
            return Head(self.name)
        folders = [folder for folder in (Path(self.name).expanduser(), self._head_folder) if folder.is_dir()]
        return Head(self.name, folders[0]) if folders else None

    def _fetched_head(self, network: Network) -> Head:
        try:
            checkpoint = download_checkpoint(self.name)
        except ModelUnavailableError:
            # What is at hand may lack some of the files, so it serves for now and is not kept.
            return Head(self.name, cached_checkpoint(self.name), first_token=network.first_token_pooling)
        head = Head(self.name, checkpoint)
        with suppress(OSError), tempfile.TemporaryDirectory(dir=self._cache) as scratch:
            (copy := Path(scratch, "head")).mkdir()
            for file in head.files:
                (target := copy / file.relative_to(checkpoint)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target)
            copy.rename(self._head_folder)
        return head
