"""Which server the settings mean. Nothing here opens a connection."""

import pytest

from second_brain import Settings
from second_brain.errors import ChatModelError
from second_brain.llm.discovery import ollama_address
from second_brain.llm.endpoint import DEFAULT_MODEL, endpoint_for

LOCAL = {"model": "small", "base_url": "http://127.0.0.1:8080/v1"}


def test_nothing_configured_gives_no_model_even_for_a_name(model):
    assert model() is None
    assert model("claude-haiku-5-5") is None


def test_an_anthropic_key_alone_gives_the_default_model_which_is_remote(model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    assert (model().name, model().remote) == (DEFAULT_MODEL, True)


@pytest.mark.parametrize(
    ("settings", "name", "api_key", "expected"),
    [
        (LOCAL, None, None, ("openai", "small", None)),
        (LOCAL, "large", None, ("openai", "large", None)),
        (LOCAL, None, "given", ("openai", "small", "given")),
        (LOCAL, "claude-haiku-5-5", None, ("anthropic", "claude-haiku-5-5", "key")),
        (LOCAL, None, "sk-ant-given", ("anthropic", DEFAULT_MODEL, "sk-ant-given")),
        (LOCAL | {"model": "claude-by-gateway"}, None, None, ("openai", "claude-by-gateway", None)),
        ({}, None, "given", ("anthropic", DEFAULT_MODEL, "given")),
        ({"api_key": " in-the-file\n"}, None, None, ("anthropic", DEFAULT_MODEL, "in-the-file")),
    ],
)
def test_a_name_and_a_key_go_to_their_own_server(monkeypatch, settings, name, api_key, expected):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    endpoint = endpoint_for(Settings.load(**settings), name, api_key)
    assert (endpoint.protocol, endpoint.model, endpoint.key) == expected


def test_a_local_context_size_does_not_shrink_a_personas_claude(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    assert endpoint_for(Settings.load(**LOCAL, context_tokens=2048), "claude-haiku-5-5").context_tokens is None


@pytest.mark.parametrize(
    ("base_url", "name", "remote", "context_tokens"),
    [
        ("http://localhost:8080", "small", False, 4096),
        ("http://[::1]:8080/v1/", "small", False, 4096),
        ("http://127.0.0.1:8080/v1", "large:120b-cloud", True, None),
        ("http://study.example:8080/v1", "small", True, 4096),
        ("https://localhost.example/v1", "small", True, None),
        ("https://127.0.0.1.example/v1", "small", True, None),
    ],
)
def test_only_a_model_on_this_machine_is_not_remote(base_url, name, remote, context_tokens):
    endpoint = endpoint_for(Settings.load(base_url=base_url, model=name))
    assert (endpoint.remote, endpoint.context_tokens) == (remote, context_tokens)
    assert endpoint.url.endswith("/v1")


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"model": "small"}, "Set SECOND_BRAIN_BASE_URL"),
        ({"model": "small", "api_key": "secret"}, "not one of Anthropic's models"),
        ({"model": "claude-haiku-5-5"}, "Set ANTHROPIC_API_KEY"),
        ({"base_url": LOCAL["base_url"]}, "Set SECOND_BRAIN_MODEL"),
        (LOCAL | {"base_url": "localhost:8080"}, "not a web address"),
        (LOCAL | {"base_url": "http://localhost:port"}, "not a web address"),
        (LOCAL | {"base_url": "http://me:secret@localhost"}, "cannot hold a password"),
        (LOCAL | {"api_key": "secret\nkey"}, "Copy it again"),
        (LOCAL | {"api_key": "“secret”"}, "Copy it again"),
    ],
)
def test_wrong_settings_say_what_to_mend_and_quote_no_secret(model, settings, advice):
    with pytest.raises(ChatModelError, match=advice) as caught:
        model(**settings)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("variable", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("[::1]:8080", "http://[::1]:8080"),
        ("https://study.example/", "https://study.example:443"),
    ],
)
def test_ollama_host_may_leave_parts_out(monkeypatch, variable, address):
    monkeypatch.setenv("OLLAMA_HOST", variable)
    assert ollama_address() == address
