"""What a sentence-transformers model does around its network: prompts before it, pooling and Dense layers after."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np

from second_brain.encoders.download import MODULES, PROMPTS, module_folders
from second_brain.encoders.network import Floats
from second_brain.errors import ModelUnavailableError

Role = Literal["query", "passage"]
_POOLINGS: dict[str, Callable[[Floats], Any]] = {
    "mean": lambda states: states.mean(axis=0),
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
}
_ACTIVATIONS: dict[str, Callable[[Floats], Any]] = {
    "Identity": lambda vector: vector,
    "Tanh": np.tanh,
    "ReLU": lambda vector: np.maximum(vector, 0),
}
_PROMPT_NAMES: dict[Role, tuple[str, ...]] = {"query": ("query",), "passage": ("document", "passage", "corpus")}
_USUAL_MODULES = {"1_Pooling": "Pooling"}


def prompt_by_name(name: str, role: Role) -> str:
    """These families were trained with prefixes, and their files do not say so."""
    if "nomic-embed" in name:
        return "search_query: " if role == "query" else "search_document: "
    return f"{role}: " if re.search(r"\be5\b", name) else ""


class Head:
    """With no folder, or none of the files, it is the mean of the tokens, or with `first_token` that one.

    Raises:
        ModelUnavailableError: the model has a part that is not supported, and so would give wrong vectors.
    """

    def __init__(self, name: str, folder: Path | None = None, *, first_token: bool = False) -> None:
        self.prompts = {role: prompt_by_name(name, role) for role in _PROMPT_NAMES}
        self.files: list[Path] = []
        """Those that it was read from."""
        self.pools_prompt = True
        self.is_elaborate = False
        """Whether a passage's vector takes more than the first token or the mean, as the oldest files say it."""
        self._pooling = "cls" if first_token else "mean"
        self._layers: list[Callable[[Floats], Any]] = []
        try:
            if folder:
                self._read(folder)
        except (ModelUnavailableError, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            cause = error if isinstance(error, ModelUnavailableError) else f"its modules cannot be read ({error!r})"
            raise ModelUnavailableError(f"{name} cannot be used: {cause}") from error

    def vector(self, states: Floats, prompt_tokens: int) -> Floats:
        skipped = 0 if self._pooling == "cls" else min(prompt_tokens, len(states) - 1)
        vector = _POOLINGS[self._pooling](states[skipped:])
        for layer in self._layers:
            vector = layer(vector)
        return unit(vector)

    def _read(self, folder: Path) -> None:
        listed = self._json(folder / MODULES)
        for place, kind in (module_folders(listed) if listed else _USUAL_MODULES).items():
            if kind == "Pooling":
                self._read_pooling(self._json(folder / place / "config.json"), is_usual=place in _USUAL_MODULES)
            elif kind == "Dense":
                self._read_dense(folder / place)
            elif kind == "Normalize":
                self._layers.append(unit)
            elif kind != "Transformer":
                raise ModelUnavailableError(f"it has a {kind} module; supported are Pooling, Dense and Normalize")
        # The vector is made a unit at the end in any case.
        if self._layers[-1:] == [unit]:
            self._layers.pop()
        config, by_name = self._json(folder / PROMPTS), self.prompts["passage"]
        prompts = config.get("prompts") or {}
        for role, names in _PROMPT_NAMES.items():
            given = [prompts.get(name) for name in (*names, config.get("default_prompt_name"))]
            self.prompts[role] = next(filter(None, given), self.prompts[role])
        self.is_elaborate |= self.prompts["passage"] != by_name or bool(by_name and not self.pools_prompt)

    def _read_pooling(self, config: dict[str, Any], *, is_usual: bool) -> None:
        # Older files have a flag for each mode.
        flags = [re.fullmatch("pooling_mode_(.+?)(_tokens?)?", name) for name, is_on in config.items() if is_on]
        modes = config.get("pooling_mode") or [flag[1] for flag in flags if flag] or self._pooling
        self._pooling = modes if isinstance(modes, str) else " and ".join(modes)
        if self._pooling not in _POOLINGS:
            raise ModelUnavailableError(f"it pools by {self._pooling}; supported are {', '.join(_POOLINGS)}")
        self.pools_prompt = config.get("include_prompt", True)
        self.is_elaborate |= self._pooling != ("cls" if is_usual and config.get("pooling_mode_cls_token") else "mean")

    def _read_dense(self, folder: Path) -> None:
        import ml_dtypes  # noqa: F401 - teaches numpy the bfloat16 that some checkpoints hold
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        activation = self._json(folder / "config.json").get("activation_function", "Tanh").rpartition(".")[2]
        if activation not in _ACTIVATIONS:
            raise ModelUnavailableError(f"its Dense layer has {activation}; supported are {', '.join(_ACTIVATIONS)}")
        try:
            tensors = {name: t.astype(np.float32) for name, t in load_file(folder / "model.safetensors").items()}
        except (OSError, SafetensorError) as error:
            raise ModelUnavailableError(f"its Dense layer has no readable {folder.name}/model.safetensors") from error
        weight, bias = tensors.pop("linear.weight"), tensors.pop("linear.bias", 0)
        if tensors:
            raise ModelUnavailableError(f"its Dense layer has {', '.join(tensors)}, which is not supported")
        self._layers.append(lambda vector: _ACTIVATIONS[activation](weight @ vector + bias))
        self.files.append(folder / "model.safetensors")
        self.is_elaborate = True

    def _json(self, file: Path) -> Any:
        if not file.exists():
            return {}
        self.files.append(file)
        return json.loads(file.read_text(encoding="utf-8"))


def unit(vector: Floats) -> Floats:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), dtype=np.float32)
