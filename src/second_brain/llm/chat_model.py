"""A chat model that gives a checked value, or an error that names the cause."""

import json
import logging
import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from second_brain.config import Settings
from second_brain.errors import InvalidInputError
from second_brain.llm.endpoint import Endpoint, endpoint_for
from second_brain.llm.fitting import Call, fit
from second_brain.llm.parsing import parse, without_thinking
from second_brain.llm.pricing import price
from second_brain.llm.prompt import Completion, Prompt, Reply, Usage
from second_brain.llm.retries import AttemptError, with_retries

T = TypeVar("T")

NO_MODEL = (
    "No chat model is set. Set ANTHROPIC_API_KEY, or SECOND_BRAIN_MODEL and SECOND_BRAIN_BASE_URL for an "
    "OpenAI-compatible server; `brain doctor` finds a running Ollama."
)
_LONGEST_PROBLEM = 500

logger = logging.getLogger(__name__)
_lock = threading.Lock()
# Models on one server share its places.
_places: dict[tuple[str, int], threading.Semaphore] = {}


class ChatModel:
    """Safe to share between threads, whose calls run in parallel up to the server's limit.

    Attributes:
        usage: the total so far, failed attempts included.
    """

    def __init__(self, endpoint: Endpoint, *, attempts: int = 3) -> None:
        if attempts < 1:
            raise InvalidInputError(f"The number of attempts must be at least 1, not {attempts}.")
        self.name = endpoint.model
        self.usage = Usage()
        self._endpoint = endpoint
        self._attempts = attempts
        self._doubt: str | None = None
        self._learned: dict[str, Any] = {}
        self._alone = threading.Lock()
        with _lock:
            server = (endpoint.host, endpoint.concurrency)
            self._places = _places.setdefault(server, threading.Semaphore(endpoint.concurrency))

    @property
    def remote(self) -> bool:
        """False only for a model known to be on this machine. Private notes must not be sent to any other.

        The server is asked each time, since a name can be given to another model while we run.
        """
        if self._endpoint.remote:
            return True
        from second_brain.llm.discovery import why_remote

        doubt = why_remote(self._endpoint)
        if doubt and doubt != self._doubt:
            logger.warning("Private notes are kept from %s, because %s.", self._endpoint, doubt)
        self._doubt = doubt
        return doubt is not None

    def complete(self, prompt: Prompt, output: type[T], *, check: Callable[[T], None] | None = None) -> Completion[T]:
        """Ask for a `str` or a Pydantic model. `check` rejects a value by raising ValueError, which the model is shown.

        Raises:
            ChatModelError: attempts ran out or cannot help. If the last reply was rejected, the ValueError that
                rejected it is the `__cause__`.
        """
        exchange = _Exchange(self._as_known, self._send, prompt, output, check)
        return with_retries(exchange.attempt, self._endpoint, self._attempts)

    def cost_of(self, input_tokens: int, output_tokens: int) -> float | None:
        """In US dollars: 0 on this machine, and None when the price is unknown."""
        return None if self._doubt else price(self._endpoint, input_tokens, output_tokens)

    def warm_up(self) -> None:
        """Load the libraries, which takes seconds and otherwise falls to the first call. Nothing is sent."""
        from second_brain.llm.wire import load_sdk

        load_sdk(self._endpoint)

    def _as_known(self) -> Endpoint:
        """The server is asked each time, since it may have been loading, or been started again with other options."""
        from second_brain.llm.discovery import as_served

        return replace(as_served(self._endpoint), **self._learned)

    def _send(self, endpoint: Endpoint, call: Call, schema: dict[str, Any] | None) -> tuple[Reply, Usage]:
        from second_brain.llm.wire import send

        with self._places, self._alone if self._learned.get("shares_context") else nullcontext():
            try:
                reply = send(endpoint, call, schema)
            except AttemptError as failure:
                self._learned |= failure.lesson
                raise
        if _shows_thinking(reply):
            self._learned.setdefault("thinks", True)
        usage = Usage(reply.input_tokens, reply.output_tokens, self.cost_of(reply.input_tokens, reply.output_tokens))
        with _lock:
            self.usage += usage
        logger.debug("%s: %s", self._endpoint, usage)
        return reply, usage


def _shows_thinking(reply: Reply) -> bool:
    """Some servers keep the thinking to themselves, and all that shows is an allowance spent on nothing."""
    text = reply.text.strip()
    return reply.thought or without_thinking(text) != text or (reply.cut_off and not text)


class _Exchange(Generic[T]):
    """The attempts at one prompt. Each is told what was wrong with the reply before."""

    def __init__(
        self,
        endpoint: Callable[[], Endpoint],
        send: Callable[[Endpoint, Call, dict[str, Any] | None], tuple[Reply, Usage]],
        prompt: Prompt,
        output: type[T],
        check: Callable[[T], None] | None,
    ) -> None:
        self._endpoint, self._send, self._prompt, self._output, self._check = endpoint, send, prompt, output, check
        self._schema = output.model_json_schema() if issubclass(output, BaseModel) else None
        self._usage = Usage()
        self._correction = self._rejected = ""
        self._lessons: set[str] = set()

    def attempt(self) -> Completion[T]:
        while True:
            endpoint = self._endpoint()
            try:
                return self._ask(endpoint)
            except AttemptError as failure:
                news = {name for name, value in failure.lesson.items() if getattr(endpoint, name) != value}
                if news <= self._lessons:
                    raise
                self._lessons |= news

    def _ask(self, endpoint: Endpoint) -> Completion[T]:
        prompt = self._prompt
        if self._schema and endpoint.protocol == "openai":
            # A local server holds the model to the schema without showing it what the fields mean.
            shown = json.dumps(self._schema, ensure_ascii=False, separators=(",", ":"))
            prompt = replace(prompt, system=f"{prompt.system}\n\nReply with JSON that fits this schema:\n{shown}")
        call = fit(prompt, endpoint, correction=self._correction, rejected=self._rejected)
        reply, usage = self._send(endpoint, call, self._schema)
        self._usage += usage
        if reply.refused:
            raise AttemptError("the model refused the request", "Reword it, or use another model.", fatal=True)
        if reply.cut_off:
            self._prompt = replace(self._prompt, most_output_tokens=2 * self._prompt.most_output_tokens)
            self._correction, self._rejected = "Your last reply was cut off. Reply again, more briefly.", ""
            cause = f"the reply was cut off at {call.most_output_tokens:,} tokens"
            if not _shows_thinking(reply):
                raise AttemptError(cause)
            advice = "Give the server a larger context, or use a model that thinks less." * bool(
                endpoint.context_tokens
            )
            raise AttemptError(f"{cause}, thinking included", advice, lesson={"thinks": True})
        text = without_thinking(reply.text)
        try:
            value = parse(text, self._output)
            if self._check:
                self._check(value)
        except ValueError as problem:
            self._correction = f"Your last reply could not be used. Reply again in full, and mend this: {problem}"
            self._rejected = text
            raise AttemptError(f"the reply could not be used: {str(problem)[:_LONGEST_PROBLEM]}") from problem
        return Completion(value, self._usage, call.material_dropped)


def chat_model_for(
    settings: Settings, name: str | None = None, *, api_key: str | None = None, attempts: int = 3
) -> ChatModel | None:
    """The configured model, or the one named; None when nothing is configured. No library is loaded yet.

    Raises:
        ChatModelError: the settings are incomplete or wrong.
    """
    endpoint = endpoint_for(settings, name, api_key)
    return ChatModel(endpoint, attempts=attempts) if endpoint else None
