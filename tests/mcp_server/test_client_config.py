import json
import shlex
from dataclasses import replace
from urllib.parse import urlsplit

import pytest


def stdio_entry(client, printed):
    """Read a configuration as its host would."""
    if client == "claude-code":
        words = shlex.split(printed)
        assert words[:4] == ["claude", "mcp", "add", "second-brain"]
        options, (command, *args) = words[4 : words.index("--")], words[words.index("--") + 1 :]
        assert set(options[::2]) == {"-e"}
        return {"command": command, "args": args, "env": dict(pair.split("=", 1) for pair in options[1::2])}
    entry = json.loads(printed)["servers" if client == "vscode" else "mcpServers"]["second-brain"]
    assert entry.get("type") == ("stdio" if client == "vscode" else None)
    return entry


@pytest.mark.parametrize("client", ["vscode", "claude-code", "claude-desktop", "cursor"])
def test_a_configuration_works_as_printed_with_no_shell_variables(
    client, forked_cli, write, notes, over_stdio, keywords_only, monkeypatch, home
):
    kept = write("Ana's $notes/Flat.md", "The lease ends in March.")
    write("Ana's $notes/diary/Monday.md", "The lease worries me.")
    write("Elsewhere.md", "Another lease.")
    limits = ["--notes", "notes/Ana's $notes", "--exclude", "diary", "--read-only"]
    entry = stdio_entry(client, forked_cli("mcp", "--print-config", client, *limits).stdout)
    assert entry["args"][-5:] == ["--notes", str(kept.parent), "--exclude", str(kept.parent / "diary"), "--read-only"]
    assert entry["env"]["SECOND_BRAIN_HOME"] == str(home)

    with monkeypatch.context() as patch:
        # The client would pass these on by itself.
        for name in ("HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"):
            patch.delenv(name, raising=False)
        host = over_stdio(command=[entry["command"], *entry["args"]], env=entry["env"])

    assert [source["path"] for source in host.call("chat", query="lease", mode="fast")["sources"]] == [str(kept)]
    assert "remember" not in host.tools()


def test_the_way_to_the_models_is_carried_over_but_no_secret_is(forked_cli, write, notes):
    write("model/config.json", "{}")
    shell = {
        "HF_ENDPOINT": "https://mirror.example",
        "HTTPS_PROXY": "http://ana:hunter2@proxy.example",
        "SECOND_BRAIN_MCP_TOKEN": "hunter2",
        "SECOND_BRAIN_EMBEDDER": "notes/model",
    }
    printed = forked_cli("mcp", "--print-config", "cursor", env=shell).stdout
    variables = stdio_entry("cursor", printed)["env"]
    assert variables["HF_ENDPOINT"] == "https://mirror.example"
    assert variables["SECOND_BRAIN_EMBEDDER"] == str(notes / "model")
    assert "hunter2" not in printed


@pytest.mark.parametrize(
    ("client", "secret"),
    [
        ("vscode", {"ANTHROPIC_API_KEY": "hunter2"}),
        ("claude-code", {"SECOND_BRAIN_API_KEY": "hunter2"}),
        ("cursor", {"SECOND_BRAIN_BASE_URL": "https://ana:hunter2@models.example/v1"}),
        ("cursor", {"SECOND_BRAIN_BASE_URL": "https://models.example/v1?key=hunter2"}),
    ],
)
def test_a_chat_model_that_needs_a_secret_is_left_out_whole_and_the_person_is_told(client, secret, forked_cli):
    result = forked_cli("mcp", "--print-config", client, env=secret | {"SECOND_BRAIN_MODEL": "large"})
    assert "hunter2" not in result.stdout + result.stderr
    assert "SECOND_BRAIN_MODEL" not in stdio_entry(client, result.stdout)["env"]
    assert result.stderr.startswith(f"Left out as secret: {next(iter(secret))}.")


def test_a_chat_model_that_needs_no_secret_is_carried_over(forked_cli):
    local = {"SECOND_BRAIN_MODEL": "small", "SECOND_BRAIN_BASE_URL": "http://models.example/v1"}
    result = forked_cli("mcp", "--print-config", "vscode", env=local | {"ANTHROPIC_API_KEY": "hunter2"})
    assert local.items() <= stdio_entry("vscode", result.stdout)["env"].items()
    assert "hunter2" not in result.stdout
    assert result.stderr == ""


@pytest.mark.parametrize("client", ["vscode", "claude-code", "cursor"])
def test_an_http_configuration_reaches_the_running_server(
    client, forked_cli, examples_server, examples_home, over_http
):
    port = urlsplit(examples_server.url).port
    arguments = ["--http", "--port", port, "--read-only", "--print-config", client]
    result = forked_cli("mcp", *arguments, env={"SECOND_BRAIN_HOME": examples_home})
    if client == "claude-code":
        *start, url, flag, header = shlex.split(result.stdout)
        assert [*start, flag] == ["claude", "mcp", "add", "--transport", "http", "second-brain", "--header"]
        entry = {"url": url, "headers": dict([header.split(": ")])}
    else:
        entry = json.loads(result.stdout)["servers" if client == "vscode" else "mcpServers"]["second-brain"]

    assert entry["url"] == examples_server.url
    assert over_http(replace(examples_server, token=""), headers=entry["headers"]).call("status")["notes"] > 0
    assert result.stderr == f"Start the server with: brain mcp --http --host 127.0.0.1 --port {port} --read-only\n"
