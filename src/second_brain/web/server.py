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


class PageServer(uvicorn.Server):
    def __init__(self, brain: Brain, *, fixed_folders: bool = False) -> None:
        self._brain, self._token, self._closing = brain, secrets.token_urlsafe(32), threading.Event()
        app = create_app()
        app.state.brain, app.state.closing, app.state.fixed_folders = brain, self._closing, fixed_folders
        guarded = Guard(app, self._token)
        super().__init__(
            uvicorn.Config(guarded, log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=2)
        )

    def run_on(self, port: int, listening: Callable[[str], None]) -> None:
        """Runs until interrupted. Raises BrainError if the port cannot be used."""
        with listen(LOOPBACK, port, "Try another --port.") as listener:
            self._brain.watch()
            # A browser sends a fragment to no server, so the token stays out of requests for assets.
            listening(f"http://{LOOPBACK}:{listener.getsockname()[1]}/#token={self._token}")
            self.run([listener])

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Tells the open streams to end, since uvicorn would otherwise wait for them."""
        self._closing.set()
        super().handle_exit(sig, frame)
