"""Serving the page on loopback."""

import secrets
import threading
from collections.abc import Callable
from types import FrameType

import uvicorn

from second_brain.brain import Brain
from second_brain.listening import listen
from second_brain.web.app import create_app
from second_brain.web.guard import LOOPBACK, Guard


class _Server(uvicorn.Server):
    """Tells the open streams to end, since uvicorn would otherwise wait for them."""

    def __init__(self, config: uvicorn.Config, closing: threading.Event) -> None:
        super().__init__(config)
        self._closing = closing

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._closing.set()
        super().handle_exit(sig, frame)


def serve(brain: Brain, port: int, listening: Callable[[str], None]) -> None:
    """Runs until interrupted. Raises BrainError if the port cannot be used."""
    token, closing = secrets.token_urlsafe(32), threading.Event()
    app = create_app()
    app.state.brain, app.state.closing = brain, closing
    config = uvicorn.Config(
        Guard(app, token), log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=2
    )
    with listen(LOOPBACK, port, "Try another --port.") as listener:
        brain.watch()
        # A browser sends a fragment to no server, so the token stays out of requests for assets.
        listening(f"http://{LOOPBACK}:{listener.getsockname()[1]}/#token={token}")
        _Server(config, closing).run([listener])
