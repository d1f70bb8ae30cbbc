"""Download and convert the default models side by side. A first question would get them one after another."""

import os
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from second_brain.config import Settings
from second_brain.encoders.embedder import ENGLISH_EMBEDDER, Embedder
from second_brain.encoders.reader import ENGLISH_READER, Reader
from second_brain.encoders.reranker import ENGLISH_RERANKER, Reranker


def main() -> None:
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    settings = Settings.load()
    defaults = [
        (settings.reader, Reader(ENGLISH_READER, settings.model_cache)),
        (settings.embedder, Embedder(ENGLISH_EMBEDDER, settings.model_cache)),
        (settings.reranker, Reranker(ENGLISH_RERANKER, settings.model_cache)),
    ]
    with ThreadPoolExecutor() as pool:
        fetching = [pool.submit(model.fetch) for chosen, model in defaults if chosen == "auto"]
        # Python compiles these as it first imports them, which can be done while the downloads are awaited.
        for module in ("encoders.convert", "cli.app", "brain"):
            import_module(f"second_brain.{module}")
    for future in fetching:
        future.result()


if __name__ == "__main__":
    main()
