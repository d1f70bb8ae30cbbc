"""One request to a chat model's server. Importing this takes seconds."""

import asyncio
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import httpx2
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelRequest, TextPart, ThinkingPart
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition

from second_brain.llm.endpoint import Endpoint, is_loopback
from second_brain.llm.failures import error_within, explained
from second_brain.llm.fitting import Call
from second_brain.llm.grammar import for_grammar
from second_brain.llm.ollama import ollama_reply
from second_brain.llm.prompt import Reply
from second_brain.llm.stopping import unless_stopped

_CONNECT_SECONDS = 10.0
# The SDKs import their parts on first use, in cycles that can deadlock between threads.
_importing = threading.Lock()


def send(endpoint: Endpoint, call: Call, schema: dict[str, Any] | None) -> Reply:
    """Each call has its own event loop and connection, so threads share nothing and nothing needs closing.

    Raises:
        AttemptError: there was no reply.
    """
    request = unless_stopped(_request(endpoint, call, schema))
    try:
        if _has_running_loop():
            with ThreadPoolExecutor(1) as elsewhere:
                return elsewhere.submit(asyncio.run, request).result()
        return asyncio.run(request)
    except Exception as error:  # A body in the wrong shape raises anything at all inside the library.
        # The library's error is left out of the traceback, since a server may quote the key in it.
        raise explained(error, endpoint) from None


def load_sdk(endpoint: Endpoint) -> None:
    """Do the imports that the first request would."""
    _model(endpoint, _http_client(endpoint))


def _has_running_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


async def _request(endpoint: Endpoint, call: Call, schema: dict[str, Any] | None) -> Reply:
    if endpoint.protocol == "openai":
        schema = for_grammar(schema)
    hidden_errors = []

    async def look_inside(response: httpx2.Response) -> None:
        await response.aread()
        if error := error_within(response, endpoint):
            hidden_errors.append(error)

    async with _http_client(endpoint) as http:
        if endpoint.protocol == "openai":
            http.event_hooks = {"response": [look_inside]}
        try:
            return await (ollama_reply if endpoint.is_ollama else _library_reply)(endpoint, call, schema, http)
        finally:
            # Whatever was made of such a body, half an answer or a parsing error, this is the cause.
            if hidden_errors:
                raise hidden_errors[-1]


async def _library_reply(
    endpoint: Endpoint, call: Call, schema: dict[str, Any] | None, http: httpx2.AsyncClient
) -> Reply:
    parameters = ModelRequestParameters()
    if schema:
        reply = OutputObjectDefinition(schema, name="reply")
        parameters = ModelRequestParameters(output_mode="native", output_object=reply)
    response = await model_request(
        _model(endpoint, http),
        [ModelRequest.user_text_prompt(call.user, instructions=call.system or None)],
        model_settings={"max_tokens": call.most_output_tokens, "request_timeout": endpoint.timeout},
        model_request_parameters=parameters,
        instrument=False,
    )
    return Reply(
        text="".join(part.content for part in response.parts if isinstance(part, TextPart)),
        input_tokens=response.usage.input_tokens,
        output_tokens=response.usage.output_tokens,
        cut_off=response.finish_reason == "length",
        refused=response.finish_reason == "content_filter",
        thought=any(isinstance(part, ThinkingPart) for part in response.parts),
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
        openai_chat_supports_max_completion_tokens=endpoint.has_newer_limit,
    )
    provider = OpenAICompatibleProvider("compatible", openai_client=client)
    return OpenAIChatModel(endpoint.model, provider=provider, profile=profile)
