"""One request through pydantic-ai, and what its failures mean. Importing this takes seconds."""

import asyncio
import ssl
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition

from second_brain.llm.endpoint import DEFAULT_MODEL, Endpoint, is_loopback
from second_brain.llm.fitting import Call
from second_brain.llm.retries import AttemptError
from second_brain.llm.stopping import unless_stopped

_CONNECT_SECONDS = 10.0
_LONGEST_QUOTE = 300
_PASSING_STATUSES = (408, 409, 429)
# The SDKs import their parts on first use, in cycles that can deadlock between threads.
_importing = threading.Lock()


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int
    output_tokens: int
    cut_off: bool
    refused: bool


def send(endpoint: Endpoint, call: Call, schema: dict[str, Any] | None) -> Reply:
    """Each call has its own event loop and connection, so threads share nothing and nothing needs closing.

    Raises:
        AttemptError: there was no reply.
    """
    request = unless_stopped(_request(endpoint, call, schema))
    try:
        if _has_running_loop():
            with ThreadPoolExecutor(1) as elsewhere:
                response = elsewhere.submit(asyncio.run, request).result()
        else:
            response = asyncio.run(request)
    except Exception as error:  # A body in the wrong shape raises anything at all inside the library.
        # The library's error is left out of the traceback, since a server may quote the key in it.
        raise _explained(error, endpoint) from None
    return Reply(
        text="".join(part.content for part in response.parts if isinstance(part, TextPart)),
        input_tokens=response.usage.input_tokens,
        output_tokens=response.usage.output_tokens,
        cut_off=response.finish_reason == "length",
        refused=response.finish_reason == "content_filter",
    )


def load_sdk(endpoint: Endpoint) -> None:
    """Do the imports that the first request would."""
    _model(endpoint, _http_client(endpoint))


def _has_running_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


async def _request(endpoint: Endpoint, call: Call, schema: dict[str, Any] | None) -> ModelResponse:
    parameters = ModelRequestParameters()
    if schema:
        reply = OutputObjectDefinition(schema, name="reply")
        parameters = ModelRequestParameters(output_mode="native", output_object=reply)
    async with _http_client(endpoint) as http:
        return await model_request(
            _model(endpoint, http),
            [ModelRequest.user_text_prompt(call.user, instructions=call.system or None)],
            model_settings={"max_tokens": call.most_output_tokens, "request_timeout": endpoint.timeout},
            model_request_parameters=parameters,
            instrument=False,
        )


def _http_client(endpoint: Endpoint) -> httpx2.AsyncClient:
    # Neither a proxy nor a redirect may take what is meant for this machine off it.
    return httpx2.AsyncClient(
        timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
        trust_env=not is_loopback(endpoint.url),
        follow_redirects=False,
        verify=_certificates(),
    )


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _model(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    with _importing:
        return _claude(endpoint, http) if endpoint.protocol == "anthropic" else _compatible(endpoint, http)


def _claude(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(api_key=endpoint.key, base_url=endpoint.url, http_client=http, max_retries=0)
    # The service knows better than the library which models exist, and what they can do.
    return AnthropicModel(
        endpoint.model,
        provider=AnthropicProvider(anthropic_client=client),
        profile={"supports_json_schema_output": True, "deprecation": None},
    )


def _compatible(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    # With no key at all, the SDK would send OPENAI_API_KEY to this server.
    client = AsyncOpenAI(api_key=endpoint.key or "none", base_url=endpoint.url, http_client=http, max_retries=0)
    profile = OpenAIModelProfile(
        supports_json_schema_output=True,
        # The library would cut <think> tags out of the middle of an answer too, so it gets tags that never occur.
        thinking_tags=("\0<", "\0>"),
        # Ollama ignores the newer name for the limit, and OpenAI's own models refuse the older one.
        openai_chat_supports_max_completion_tokens=urlsplit(endpoint.url).hostname == "api.openai.com",
    )
    provider = OpenAICompatibleProvider("compatible", openai_client=client)
    return OpenAIChatModel(endpoint.model, provider=provider, profile=profile)


def _explained(error: Exception, endpoint: Endpoint) -> AttemptError:
    if isinstance(error, exceptions.ModelHTTPError):
        return _explained_status(error, endpoint)
    if isinstance(error, exceptions.ModelRequestTimeout):
        return AttemptError(f"no reply within {endpoint.timeout:g} s", "SECOND_BRAIN_MODEL_TIMEOUT allows longer.")
    if isinstance(error, exceptions.ModelConnectionError):
        advice = "Check the network and the address." if endpoint.remote else "Check that the server is running."
        return AttemptError(f"the connection failed ({_quote(_root_cause(error), endpoint)})", advice)
    if isinstance(error, exceptions.UserError | exceptions.ModelRequestRejectedError):
        return AttemptError(_quote(error, endpoint), fatal=True)
    return AttemptError(f"the server's answer could not be read ({_quote(error, endpoint)})", "Check its address.")


def _explained_status(error: exceptions.ModelHTTPError, endpoint: Endpoint) -> AttemptError:
    status, said = error.status_code, _quote(_message_in(error.body), endpoint)
    detail = f"(HTTP {status}: {said})" if said else f"(HTTP {status})"
    if isinstance(error, exceptions.ModelQuotaExceededError) or status == 402:
        return AttemptError(f"the account's credit or quota is used up {detail}", fatal=True)
    if status in (401, 403):
        return AttemptError(f"the key was not accepted {detail}", f"Check {endpoint.key_setting}.", fatal=True)
    # The library does not know llama.cpp's wording.
    if isinstance(error, exceptions.ModelContextWindowExceededError) or (status == 400 and "context size" in said):
        advice = "Set SECOND_BRAIN_CONTEXT_TOKENS to the model's context size, or lower."
        return AttemptError(f"the prompt is too long {detail}", advice, fatal=True)
    if isinstance(error, exceptions.ModelNotFoundError) or status == 404:
        if endpoint.protocol == "anthropic":
            advice = f"Set SECOND_BRAIN_MODEL to a current one; the default is {DEFAULT_MODEL}."
            return AttemptError(f"the model is unknown or retired {detail}", advice, fatal=True)
        advice = "Check SECOND_BRAIN_MODEL and SECOND_BRAIN_BASE_URL; `brain doctor` lists the server's models."
        return AttemptError(f"the server has no such model or route {detail}", advice, fatal=True)
    if status < 500 and status not in _PASSING_STATUSES:
        return AttemptError(f"the request was rejected {detail}", fatal=True)
    cause = {429: "the rate limit was reached", 503: "the server is unavailable", 529: "the service is overloaded"}
    return AttemptError(
        f"{cause.get(status, 'the server failed')} {detail}",
        "Try again later.",
        retry_after=error.retry_after,
        loading=status == 503 and "loading" in said.lower(),
    )


def _message_in(body: object) -> object:
    while isinstance(body, Mapping) and (inner := body.get("error") or body.get("message") or body.get("detail")):
        body = inner
    return body or ""


def _root_cause(error: BaseException) -> object:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return str(error) or type(error).__name__


def _quote(said: object, endpoint: Endpoint) -> str:
    """A server's words as one short, printable line, without the key."""
    text = str(said).replace(endpoint.key, "[key]") if endpoint.key else str(said)
    line = "".join(filter(str.isprintable, " ".join(text.split())))
    return line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE] + "…"
