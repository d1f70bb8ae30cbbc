"""An embedder on Ollama, or on any server that has OpenAI's embeddings route."""

import json
import re
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from second_brain.config import Settings
from second_brain.encoders.head import prompt_by_name, unit
from second_brain.encoders.network import Floats
from second_brain.errors import ChatModelError, ModelUnavailableError, SettingsError
from second_brain.health import REST_SECONDS
from second_brain.llm.endpoint import Endpoint, checked_url, is_loopback, server_endpoint

_PREFIXES = ("ollama:", "openai:")
_SAMPLE = "The lease on the flat ends in March, and the deposit is returned within 30 days."
# Another quantisation or processor moves a vector far less than this.
_SAME_MODEL_COSINE = 0.95
_MOST_TEXTS = 32
_SHORTEST_CUT = 100
_TOO_LONG = re.compile(r"too (large|long)|context (length|size|window)|maximum (context|input)", re.IGNORECASE)
_PASSING_STATUSES = (429, 502, 503)
_WAITS = (1, 2, 4)
_CONNECT_SECONDS = 5
_SECONDS = 60


def is_served(name: str) -> bool:
    return name.startswith(_PREFIXES)


class _TooLongError(Exception):
    pass


class ServedEmbedder:
    """Args:
        sample: a file for one known vector, by which another model under the same name is noticed.

    Raises:
        SettingsError: the model or its address is missing or wrong.
    """

    threads = 1

    def __init__(self, name: str, settings: Settings, sample: Path) -> None:
        self.name = self.weights = self.identity = name
        self._endpoint = _endpoint(name, settings)
        self._sample = sample
        self._lock = threading.Lock()
        self._size = 0
        self._failure = ("", 0.0)

    @property
    def remote(self) -> bool:
        """The server is asked each time, since Ollama can pass a model on to its cloud under any name."""
        from second_brain.llm.discovery import why_remote

        return why_remote(self._endpoint) is not None

    def load(self) -> None:
        """After a failure, the server is left alone for a while, and then checked afresh."""
        with self._lock:
            cause, retry_at = self._failure
            if time.monotonic() < retry_at:
                raise ModelUnavailableError(cause)
            if not self._size:
                [vector] = self._vectors([_SAMPLE])
                self._recognise(vector)
                self._size = len(vector)

    def knows_word(self, word: str) -> bool:
        """Its vocabulary is unknown, so no word is taken for a typo."""
        return True

    def embed_query(self, text: str) -> Floats:
        self.load()
        return self._vectors([prompt_by_name(self.name, "query") + text])[0]

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        self.load()
        prompted = [prompt_by_name(self.name, "passage") + text for text in texts]
        batches = (prompted[start : start + _MOST_TEXTS] for start in range(0, len(texts), _MOST_TEXTS))
        return np.stack([vector for batch in batches for vector in self._vectors(batch)])

    def _recognise(self, vector: Floats) -> None:
        with suppress(OSError, ValueError, LookupError):
            known = np.array(json.loads(self._sample.read_text(encoding="utf-8"))[self.name])
            if len(known) != len(vector) or known @ vector < _SAME_MODEL_COSINE:
                raise self._failed(
                    f"is not the model that embedded the notes; to embed them again, delete {self._sample.parent}"
                )
            return
        with suppress(OSError):
            self._sample.write_text(json.dumps({self.name: vector.tolist()}), encoding="utf-8")

    def _vectors(self, texts: list[str]) -> list[Floats]:
        """Like a local model, it embeds the beginning of a text that is too long."""
        try:
            return self._request(texts)
        except _TooLongError:
            if len(texts) > 1:
                return self._vectors(texts[: len(texts) // 2]) + self._vectors(texts[len(texts) // 2 :])
            return self._vectors([texts[0][: len(texts[0]) * 2 // 3]])

    def _request(self, texts: list[str]) -> list[Floats]:
        import httpx2

        endpoint = self._endpoint
        # Some servers refuse an empty text.
        body = {"model": endpoint.model, "input": [text.encode(errors="replace").decode() or " " for text in texts]}
        timeout = httpx2.Timeout(_SECONDS, connect=_CONNECT_SECONDS)
        try:
            with httpx2.Client(timeout=timeout, trust_env=not is_loopback(endpoint.url)) as http:
                for wait in (*_WAITS, 0):
                    response = http.post(f"{endpoint.url}/embeddings", json=body, headers=endpoint.headers)
                    if response.status_code not in _PASSING_STATUSES:
                        break
                    time.sleep(wait)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise self._failed(f"cannot be reached ({type(error).__name__})") from None
        if not response.is_success:
            is_too_long = response.status_code != 429 and _TOO_LONG.search(response.text)
            if is_too_long and max(map(len, texts)) > _SHORTEST_CUT:
                raise _TooLongError
            raise self._failed(_refusal(response.status_code))
        with suppress(ValueError, LookupError, TypeError):
            by_index = {item["index"]: item["embedding"] for item in response.json()["data"]}
            vectors = np.array([by_index[index] for index in range(len(texts))], np.float32)
            if vectors.ndim == 2 and vectors.size and np.isfinite(vectors).all() and self._size in (0, len(vectors[0])):
                return list(map(unit, vectors))
        raise self._failed("gave no usable vectors")

    def _failed(self, what: str) -> ModelUnavailableError:
        cause = f"the embedder {self.name} {what}"
        self._size, self._failure = 0, (cause, time.monotonic() + REST_SECONDS)
        return ModelUnavailableError(cause)


def _refusal(status: int) -> str:
    """The server's own words are left out: they may quote the key or a note, and an agent is shown this."""
    bad_key = "did not accept embedder_key"
    causes = {
        401: bad_key,
        403: bad_key,
        404: "is not on its server; check the name and embedder_url",
        429: "reached its rate limit",
        501: "is not served for embeddings; llama.cpp needs --embeddings",
    }
    return f"{causes.get(status, 'failed')} (HTTP {status})"


def _endpoint(name: str, settings: Settings) -> Endpoint:
    kind, _, model = name.partition(":")
    if not model.strip():
        raise SettingsError(f'The embedder setting names no model. Write it like "{kind}:nomic-embed-text".')
    if not settings.embedder_url and kind == "openai":
        raise SettingsError(f"The embedder {name} is set without its server. Set SECOND_BRAIN_EMBEDDER_URL too.")
    key = (settings.embedder_key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SettingsError("SECOND_BRAIN_EMBEDDER_KEY has characters that no key has. Copy it again.")
    from second_brain.llm.discovery import ollama_address

    try:
        setting = "SECOND_BRAIN_EMBEDDER_URL" if settings.embedder_url else "OLLAMA_HOST"
        url = checked_url(settings.embedder_url or ollama_address(), setting, "SECOND_BRAIN_EMBEDDER_KEY")
    except ValueError:
        raise SettingsError("OLLAMA_HOST is not an address. It should look like 127.0.0.1:11434.") from None
    except ChatModelError as error:
        raise SettingsError(str(error)) from None
    return server_endpoint(settings, url, model.strip(), key or None)
