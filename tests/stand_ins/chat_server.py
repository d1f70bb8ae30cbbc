"""Loopback stand-ins for chat services, speaking Anthropic's Messages API, OpenAI's chat completions or Ollama's chat.

    with ChatServer("anthropic") as server:
        os.environ.update(server.environment)
        server.queue(failure(529), cut_off('{"stance": "sup'), {"stance": "support"})
        server.respond = lambda request: "for whatever comes once the queue is empty"

A reply is text, anything that JSON can hold, a Pydantic model, or a `Reply`. Only the standard library is used.
"""

import json
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal

KEY = "stand-in-key-0123456789"
LOCAL_MODEL = "stand-in"
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass(frozen=True)
class Reply:
    content: Any = ""
    """What the model says, or with a status other than 200, the error's message."""
    status: int = 200
    stop: Literal["end", "cut_off", "refusal"] = "end"
    thinking: str = ""
    retry_after: float | None = None
    delay: float = 0
    input_tokens: int = 100
    output_tokens: int = 20
    raw: bytes | None = None
    """The whole body, in place of one that keeps to the protocol."""

    @property
    def text(self) -> str:
        if hasattr(self.content, "model_dump_json"):
            return self.content.model_dump_json()
        return self.content if isinstance(self.content, str) else json.dumps(self.content)


def failure(status: int, message: str = "", *, retry_after: float | None = None) -> Reply:
    """An HTTP error. With `retry_after=0` the client tries again at once, in a subprocess too."""
    return Reply(message or _ERROR_TYPES.get(status, "api_error"), status=status, retry_after=retry_after)


def refusal() -> Reply:
    return Reply("I can't help with that.", stop="refusal")


def cut_off(text: str = '{"unfinished": "') -> Reply:
    return Reply(text, stop="cut_off")


@dataclass(frozen=True)
class Request:
    body: dict[str, Any]
    headers: dict[str, str]
    """By lower-case name."""

    @property
    def model(self) -> str:
        return self.body["model"]

    @property
    def system(self) -> str:
        return _text_of(self.body.get("system", "")) or self._said_by("system")

    @property
    def user(self) -> str:
        return self._said_by("user")

    @property
    def text(self) -> str:
        """All that the model was told."""
        return f"{self.system}\n\n{self.user}"

    @property
    def schema(self) -> dict[str, Any] | None:
        """The JSON Schema that the reply must fit; None for plain text."""
        anthropic = self.body.get("output_config", {}).get("format", {})
        openai = self.body.get("response_format", {}).get("json_schema", {})
        return anthropic.get("schema") or openai.get("schema") or self.body.get("format")

    def _said_by(self, role: str) -> str:
        return "\n\n".join(_text_of(each["content"]) for each in self.body["messages"] if each["role"] == role)


def _text_of(content: str | list[dict[str, Any]]) -> str:
    return content if isinstance(content, str) else "\n\n".join(block.get("text", "") for block in content)


class ChatServer:
    """Replies come from the queue, then from `respond`, which runs on the request's own thread.

    An error raised by `respond` is raised again on leaving the `with` block.
    """

    def __init__(
        self,
        protocol: Literal["anthropic", "openai", "ollama"],
        respond: Callable[[Request], Any] | None = None,
        *,
        delay: float = 0,
    ) -> None:
        self.protocol = protocol
        self.respond = respond
        self.delay = delay
        """Seconds that every reply takes, on top of its own delay."""
        self.models = [LOCAL_MODEL]
        """What is listed at /v1/models, and at Ollama's /api/tags."""
        self.model_facts: dict[str, Any] = {}
        """Added to each model at /v1/models, and to Ollama's /api/show."""
        self.remote_hosts: dict[str, str] = {}
        """By name, the models that Ollama would pass on to another host."""
        self.tags_status = 200
        self.requests: list[Request] = []
        self.most_at_once = 0
        self._at_once = 0
        self._replies: deque[Any] = deque()
        self._faults: list[BaseException] = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._http = _Listener(("127.0.0.1", 0), _Handler)
        self._http.chat = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    @property
    def environment(self) -> dict[str, str]:
        """The variables that make Second Brain use this server."""
        if self.protocol == "anthropic":
            return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}
        return {"SECOND_BRAIN_MODEL": LOCAL_MODEL, "SECOND_BRAIN_BASE_URL": f"{self.url}/v1"}

    def queue(self, *replies: Any) -> None:
        self._replies.extend(replies)

    def __enter__(self) -> "ChatServer":
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()
        if self._faults:
            raise self._faults[0]

    def reply_to(self, request: Request) -> Reply:
        with self._lock:
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            queued = [self._replies.popleft()] if self._replies else []
        try:
            scripted = queued[0] if queued else self._unqueued(request)
            reply = scripted if isinstance(scripted, Reply) else Reply(scripted)
            self._closing.wait(self.delay + reply.delay)
            return reply
        finally:
            with self._lock:
                self._at_once -= 1

    def _unqueued(self, request: Request) -> Any:
        try:
            return self.respond(request) if self.respond else failure(400, "the stand-in has no reply left")
        except Exception as fault:
            self._faults.append(fault)
            return failure(400, f"the stand-in's script failed: {fault!r}")


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128
    chat: ChatServer


class _Handler(BaseHTTPRequestHandler):
    server: _Listener

    def do_GET(self) -> None:
        models = self.server.chat.models
        hosts = {name: {"remote_host": host} for name, host in self.server.chat.remote_hosts.items()}
        listings = {
            "/v1/models": {"object": "list", "data": [{"id": name, **self.server.chat.model_facts} for name in models]},
            "/api/tags": {"models": [{"name": name, "model": name, **hosts.get(name, {})} for name in models]},
        }
        if self.server.chat.protocol == "ollama":
            listings["/api/version"] = {"version": "0.24.0"}
        if self.server.chat.protocol == "anthropic" and self.headers["Authorization"] != f"Bearer {KEY}":
            self._fail(failure(401, "invalid API key"))
        elif self.path == "/api/tags" and self.server.chat.tags_status != 200:
            self._fail(failure(self.server.chat.tags_status))
        elif listing := listings.get(self.path.partition("?")[0]):
            self._send(Reply(), listing)
        else:
            self._fail(failure(404, "no such route"))

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route, render = _PROTOCOLS[self.server.chat.protocol]
        if self.path == "/v1/embeddings":
            return self._embed(Request(body, {name.lower(): value for name, value in self.headers.items()}))
        if (self.server.chat.protocol, self.path) == ("ollama", "/api/show"):
            facts = {"general.architecture": "qwen3", "qwen3.context_length": 40_960}
            return self._send(Reply(), {"model_info": facts, **self.server.chat.model_facts})
        if self.path.partition("?")[0] != route:
            return self._fail(failure(404, "no such route"))
        request = Request(body, {name.lower(): value for name, value in self.headers.items()})
        reply = self.server.chat.reply_to(request)
        if reply.status != 200:
            return self._fail(reply)
        self._send(reply, render(request, reply))

    def _embed(self, request: Request) -> None:
        """The reply is a vector for each text."""
        reply = self.server.chat.reply_to(request)
        if reply.status != 200:
            return self._fail(reply)
        data = [{"object": "embedding", "index": n, "embedding": vector} for n, vector in enumerate(reply.content)]
        self._send(reply, {"object": "list", "model": request.model, "data": data[::-1]})

    def _fail(self, reply: Reply) -> None:
        error = {"type": _ERROR_TYPES.get(reply.status, "api_error"), "message": reply.text}
        is_anthropic = self.server.chat.protocol == "anthropic"
        self._send(reply, {"type": "error", "error": error} if is_anthropic else {"error": error})

    def _send(self, reply: Reply, body: dict[str, Any]) -> None:
        content = json.dumps(body).encode() if reply.raw is None else reply.raw
        # A client that timed out has gone.
        with suppress(OSError):
            self.send_response(reply.status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            if reply.retry_after is not None:
                self.send_header("Retry-After", f"{reply.retry_after:g}")
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_: Any) -> None:
        pass


def _message(request: Request, reply: Reply) -> dict[str, Any]:
    thinking = [{"type": "thinking", "thinking": reply.thinking, "signature": "signed"}] if reply.thinking else []
    return {
        "id": "msg_stand_in",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": [*thinking, {"type": "text", "text": reply.text}],
        "stop_reason": {"end": "end_turn", "cut_off": "max_tokens", "refusal": "refusal"}[reply.stop],
        "stop_sequence": None,
        "usage": {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens},
    }


def _chat_completion(request: Request, reply: Reply) -> dict[str, Any]:
    said = {"content": None, "refusal": reply.text} if reply.stop == "refusal" else {"content": reply.text}
    message = {"role": "assistant", **said} | ({"reasoning_content": reply.thinking} if reply.thinking else {})
    return {
        "id": "chatcmpl-stand-in",
        "object": "chat.completion",
        "created": 1_800_000_000,
        "model": request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": "length" if reply.stop == "cut_off" else "stop"}],
        "usage": {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
        },
    }


def _ollama_chat(request: Request, reply: Reply) -> dict[str, Any]:
    return {
        "model": request.model,
        "message": {"role": "assistant", "content": reply.text, "thinking": reply.thinking},
        "done": True,
        "done_reason": "length" if reply.stop == "cut_off" else "stop",
        "prompt_eval_count": reply.input_tokens,
        "eval_count": reply.output_tokens,
    }


_PROTOCOLS = {
    "anthropic": ("/v1/messages", _message),
    "openai": ("/v1/chat/completions", _chat_completion),
    "ollama": ("/api/chat", _ollama_chat),
}
