"""Everything that a caller can come to depend on, held against public_surface.txt.

After a deliberate change, run: UPDATE_SURFACE=1 pytest tests/test_public_surface.py
"""

import inspect
import json
import os
import re
from contextlib import closing
from enum import Enum
from importlib import import_module
from pathlib import Path
from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

import anyio
import pytest
import typer
from pydantic import BaseModel

import second_brain
from second_brain.cli.app import app
from second_brain.mcp_server.protocol import build_server

SNAPSHOT = Path(__file__).with_name("public_surface.txt")
IMPORT_PATHS = {
    "contracts": "BranchCodes ContextCandidate ConversationTurn PlannerResponse RetrievalRequest RetrievalTrace Source",
    "contracts.conversation": "ConversationState ConversationTurn PlannerResponse",
    "contracts.context_packet": "BranchCodes ContextCandidate ContextPacket NextAction RetrievalRequest "
    "RetrievalResponse RetrievalTrace",
    "services": "ConversationStore TraceCollector",
    "services.conversation": "ConversationStore",
    "services.trace": "TraceCollector",
    "recall": "RecallOrchestrator",
    "orchestration": "Planner",
    "orchestration.planner": "Planner",
    "deps": "create_conversation_store create_planner",
    "mcp_server": "MCPServer chat_tool get_mcp_server",
}


def type_name(hint):
    """The same text on every version of Python, whose own reprs differ."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return type_name(arguments[0])
    if origin is Literal:
        return " | ".join(map(repr, arguments))
    if origin in (Union, UnionType):
        return " | ".join(map(type_name, arguments))
    if isinstance(hint, list):
        return f"[{', '.join(map(type_name, hint))}]"
    if origin:
        return origin.__name__ + type_name(list(arguments))
    return {type(None): "None", ...: "..."}.get(hint) or getattr(hint, "__name__", str(hint))


def signature(function):
    found = inspect.signature(function)
    parts = []
    for parameter in found.parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(part.startswith("*") for part in parts):
            parts.append("*")
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        hint = "" if parameter.annotation is parameter.empty else f": {type_name(parameter.annotation)}"
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        parts.append(stars + parameter.name + hint + default)
    return f"({', '.join(parts)}) -> {type_name(found.return_annotation)}"


def class_lines(cls):
    yield f"class {cls.__name__}({', '.join(base.__name__ for base in cls.__bases__)})"
    if issubclass(cls, Enum):
        yield from (f"    {member.name} = {member.value!r}" for member in cls)
        return
    if issubclass(cls, BaseModel):
        cls.model_rebuild()
        for name, field in cls.model_fields.items():
            default = "" if field.is_required() else " = ..." if field.default_factory else f" = {field.default!r}"
            limits = re.findall(r"\b(?:[gl][et]|m\w+_length)=[\d.]+", repr(field.metadata))
            yield f"    {name}: {type_name(field.annotation)}{default}  {' '.join(limits)}".rstrip()
    own = [base for base in cls.__mro__ if base.__module__.startswith("second_brain")]
    for name in sorted({name for base in own for name in vars(base)}):
        member = getattr(cls, name, None)
        if name.startswith("_") and name not in ("__init__", "__enter__", "__exit__"):
            continue
        if isinstance(member, property):
            yield f"    property {name} -> {type_name(inspect.signature(member.fget).return_annotation)}"
        elif inspect.isroutine(member):
            yield f"    def {name}{signature(member)}"


def python_lines():
    for name in second_brain.__all__:
        value = getattr(second_brain, name)
        yield from class_lines(value) if inspect.isclass(value) else [f"def {name}{signature(value)}"]


def command_lines(command, path):
    yield path
    for parameter in command.params:
        choices = "|".join(str(choice) for choice in parameter.type_descriptor.choices or ())
        facts = [
            *parameter.opts,
            *parameter.secondary_opts,
            "flag" if getattr(parameter, "is_flag", False) else f"<{choices or 'value'}>",
            "repeatable" * (parameter.multiple or parameter.nargs < 0),
            "required" * parameter.required,
            f"= {parameter.default}" * (parameter.default not in (None, False)),
        ]
        yield "    " + " ".join(filter(None, facts))
    for name, child in sorted(getattr(command, "commands", {}).items()):
        yield from command_lines(child, f"{path} {name}")


def tool_lines():
    tools = second_brain.MCPServer()
    with closing(tools.brain):
        listed = anyio.run(build_server(tools).list_tools)
    for tool in sorted(listed, key=lambda tool: tool.name):
        yield f"{tool.name} -> {tool.output_schema['title']}{' (read-only)' * tool.annotations.read_only_hint}"
        for name, schema in tool.input_schema["properties"].items():
            shape = {key: value for key, value in schema.items() if key not in ("title", "description")}
            yield f"    {name}: {json.dumps(shape, sort_keys=True)}"


def test_the_public_surface_changes_only_on_purpose():
    sections = {
        "Python": python_lines(),
        "Variables": (f"SECOND_BRAIN_{name.upper()}" for name in second_brain.Settings.model_fields),
        "Commands": command_lines(typer.main.get_command(app), "brain"),
        "MCP tools": tool_lines(),
    }
    surface = "\n".join("\n".join([f"# {title}", "", *lines, ""]) for title, lines in sections.items())
    if os.environ.get("UPDATE_SURFACE"):
        SNAPSHOT.write_text(surface, encoding="utf-8", newline="\n")
    assert surface == SNAPSHOT.read_text(encoding="utf-8"), "If this is meant, run again with UPDATE_SURFACE=1."


@pytest.mark.parametrize("path", IMPORT_PATHS)
def test_each_documented_path_gives_the_same_objects_as_the_package(path):
    module = import_module(f"second_brain.{path}")
    for name in IMPORT_PATHS[path].split():
        assert getattr(module, name) is getattr(second_brain, name)


@pytest.mark.parametrize("path", IMPORT_PATHS)
def test_whatever_a_documented_path_exports_the_package_exports_too(path):
    assert set(getattr(import_module(f"second_brain.{path}"), "__all__", ())) <= set(second_brain.__all__)
