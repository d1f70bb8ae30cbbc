"""One converted model in memory: tokens in, numbers out."""

import json
import mmap
import os
import threading
import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from second_brain.encoders.download import RETRY_SECONDS
from second_brain.encoders.store import converted_model, model_identity
from second_brain.errors import ModelUnavailableError

Floats = NDArray[np.float32]
_MOST_KEPT = 4
_MOST_RESIDENT_BYTES = 32_000_000


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class WordVectors:
    """A mapped file. The system maps far more than the rows that are read, so a large one is let go after each use."""

    def __init__(self, file: Path) -> None:
        mapped = np.load(file, mmap_mode="r")
        self._rows, self._map = np.asarray(mapped), mapped.base

    def of(self, ids: Sequence[int]) -> Floats:
        vectors: Floats = self._rows[list(ids)].astype(np.float32)
        if self._rows.nbytes > _MOST_RESIDENT_BYTES and hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED)
        return vectors


class Network:
    def __init__(self, folder: Path, threads: int) -> None:
        # Read once, at import; otherwise ONNX Runtime reports usage to its maker.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        description = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        self.max_tokens: int = description["max_tokens"]
        self.first_token_pooling = bool(description["first_token_pooling"])
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=self.max_tokens)
        self._tokenizer = tokenizer.compile()
        self._words = WordVectors(folder / "words.npy")
        # More calls at once than cores finish no sooner, and each keeps its working memory for good.
        self._turns = threading.Semaphore(max(core_count() // threads, 1))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # The graph is written already fused, and every sequence has another length.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(
            str(folder / "graph.onnx"), options, providers=["CPUExecutionProvider"]
        )

    def tokens(self, text: str | tuple[str, str], *, framed: bool = True) -> tuple[list[int], list[int]]:
        """Token ids and segment ids. A literal "[SEP]" in a note stays text."""
        encoding = self._tokenizer.encode(text, add_special_tokens=framed, encode_special_tokens=True)
        return list(encoding.ids), list(encoding.type_ids)

    def run(self, ids: Sequence[int], types: Sequence[int]) -> list[Floats]:
        inputs = {
            "words": self._words.of(ids)[None],
            "positions": np.arange(len(ids), dtype=np.int64)[None],
            "types": np.array([types], dtype=np.int64),
        }
        with self._turns:
            return [output[0] for output in self._session.run(None, inputs)]


class KeptNetworks:
    """For a process that opens a Brain for each question: once turned on, the last few networks outlive theirs."""

    def __init__(self) -> None:
        self.is_on = False
        self._kept = lru_cache(_MOST_KEPT)(lambda folder, threads, _converted_at: Network(folder, threads))

    def open(self, folder: Path, threads: int) -> Network:
        if not self.is_on:
            return Network(folder, threads)
        return self._kept(folder, threads, (folder / "graph.onnx").stat().st_mtime_ns)


kept_networks = KeptNetworks()


class LazyModel:
    """Loads its network on first use, and after a failure does not try again for a while."""

    job = ""

    def __init__(self, name: str, cache: Path, *, threads: int | None = None, precision: str = "int8") -> None:
        self.name = name
        self.weights = model_identity(name)
        """Which weights these are, even if a model's folder is given others later."""
        self.threads = threads or core_count()
        self._cache = cache
        self._precision = precision
        self._lock = threading.Lock()
        self._network: Network | None = None
        self._failure = ("", 0.0)

    def threads_per_call(self) -> int:
        """One: whole sequences side by side use the cores better than a split matrix does."""
        return 1

    def fetch(self) -> None:
        """Download and convert without loading. Raises ModelUnavailableError."""
        converted_model(self._cache, self.name, self.job, self._precision)

    def load(self) -> Network:
        """Raises ModelUnavailableError when the model cannot be had."""
        with self._lock:
            if self._network is None:
                cause, retry_at = self._failure
                if time.monotonic() < retry_at:
                    raise ModelUnavailableError(cause)
                try:
                    self._network = self._open()
                except ModelUnavailableError as error:
                    self._failure = (str(error), time.monotonic() + RETRY_SECONDS)
                    raise
            return self._network

    def _open(self) -> Network:
        folder = converted_model(self._cache, self.name, self.job, self._precision)
        try:
            return kept_networks.open(folder, self.threads_per_call())
        except Exception as error:
            raise ModelUnavailableError(f"{self.name} does not load; delete {folder} to mend it") from error
