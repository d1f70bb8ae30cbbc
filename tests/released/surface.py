"""All that a caller can depend on, as lines of `subject | fact` that name no internal module or class.

Most facts are promises, which must stay. Those that start with `demands` bind the caller, and may only loosen.
"""

import inspect
import json
import os
import re
import sys
from enum import Enum
from importlib import import_module
from pathlib import Path
from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

import anyio
import typer
from mcp import Client, StdioServerParameters
from pydantic import BaseModel

import second_brain
from second_brain.cli.app import app

# Each gives its `__all__`, and these names.
IMPORT_PATHS = {
    "contracts": "",
    "contracts.conversation": "ConversationState ConversationTurn PlannerResponse",
    "contracts.context_packet": "BranchCodes ContextCandidate ContextPacket NextAction RetrievalRequest "
    "RetrievalResponse RetrievalTrace",
    "services": "",
    "services.conversation": "ConversationStore",
    "services.trace": "TraceCollector",
    "recall": "",
    "orchestration": "",
    "orchestration.planner": "Planner",
    "tasks": "",
    "deps": "create_conversation_store create_planner",
    "mcp_server": "",
}
# A test of the page holds this file equal to what the server gives.
ROUTES = Path(__file__).parents[2] / "docs" / "web.openapi.json"
REQUIRED = "demands to be given"
QUOTED = r"""['"][^'"]*['"]"""
FIELD_LIMITS = {"ge": ">=", "gt": ">", "le": "<=", "lt": "<", "min_length": "length >=", "max_length": "length <="}
SCHEMA_LIMITS = {
    **{"minimum": ">=", "exclusiveMinimum": ">", "minLength": "length >=", "minItems": "length >="},
    **{"maximum": "<=", "exclusiveMaximum": "<", "maxLength": "length <=", "maxItems": "length <="},
}


def breaks(frozen, current):
    """The promises that are gone, and the demands that a caller written against `frozen` might not meet."""
    demands = {}
    for subject, fact in frozen:
        demands.setdefault(subject, []).extend([fact] * fact.startswith("demands"))
    gone = [(subject, fact) for subject, fact in set(frozen) - set(current) if not fact.startswith("demands")]
    tighter = [
        (subject, fact)
        for subject, fact in current
        if fact.startswith("demands")
        and (subject.rpartition(" > ")[0] if fact == REQUIRED else subject) in demands
        and not is_met(fact, demands.get(subject, []))
    ]
    return sorted(gone + tighter)


def is_met(demand, earlier):
    kind, _, bound = demand.rpartition(" ")
    bounds = [each.rpartition(" ")[2] for each in earlier if each.rpartition(" ")[0] == kind]
    if demand == REQUIRED or not bounds:
        return bool(bounds)
    return all(float(bound) >= float(old) if "<" in kind else float(bound) <= float(old) for old in bounds)


def is_internal(cls):
    return getattr(cls, "__module__", "").startswith("second_brain") and cls.__name__ not in second_brain.__all__


def alternatives(hint):
    """The same text on every version of Python, whose own reprs differ."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return alternatives(arguments[0])
    if origin is Literal:
        return [repr(value) for value in arguments]
    if origin in (Union, UnionType):
        return [name for argument in arguments for name in alternatives(argument)]
    if isinstance(hint, list):
        return [f"[{', '.join(' or '.join(alternatives(each)) for each in hint)}]"]
    if origin:
        return [origin.__name__ + alternatives(list(arguments))[0]]
    if is_internal(hint):
        return ["an internal type"]
    return [{type(None): "None", ...: "..."}.get(hint) or getattr(hint, "__name__", str(hint))]


def result_facts(subject, names):
    """A result may gain a value of an enumeration, but not another type, such as None."""
    kinds = {re.sub(rf"{QUOTED}(?: or {QUOTED})*", "a named value", name) for name in names}
    yield subject, f"is {' or '.join(sorted(kinds))}"
    yield from ((subject, f"may be {value}") for name in names for value in re.findall(QUOTED, name))


def function_facts(subject, function):
    found = inspect.signature(function)
    yield subject, f"returns {' or '.join(alternatives(found.return_annotation))}"
    for position, parameter in enumerate(each for each in found.parameters.values() if each.name != "self"):
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind)
        argument = f"{subject} > {stars or parameter.name}"
        yield from ((argument, f"takes {name}") for name in alternatives(parameter.annotation))
        if parameter.kind <= parameter.VAR_POSITIONAL:
            yield argument, f"is at position {position}"
        if not stars:
            yield argument, REQUIRED if parameter.default is parameter.empty else f"defaults to {parameter.default!r}"


def field_facts(subject, field):
    yield from result_facts(subject, alternatives(field.annotation))
    default = "a new value" if field.default_factory else repr(field.default)
    yield subject, REQUIRED if field.is_required() else f"defaults to {default}"
    for limit in field.metadata:
        for name, kind in FIELD_LIMITS.items():
            if (bound := getattr(limit, name, None)) is not None:
                yield subject, f"demands {kind} {bound}"


def class_facts(subject, cls):
    yield subject, "is a class"
    yield from ((subject, f"extends {base.__name__}") for base in cls.__mro__[1:] if is_worth_extending(base))
    if issubclass(cls, Enum):
        yield from ((f"{subject}.{member.name}", f"is {member.value!r}") for member in cls)
        return
    if issubclass(cls, BaseModel):
        cls.model_rebuild()
        for name, field in cls.model_fields.items():
            yield from field_facts(f"{subject} > {name}", field)
    own = [base for base in cls.__mro__ if base.__module__.startswith("second_brain")]
    for name in sorted({name for base in own for name in vars(base)}):
        member = getattr(cls, name, None)
        if name.startswith("_") and name not in ("__init__", "__enter__", "__exit__"):
            continue
        if isinstance(member, property):
            yield from result_facts(f"{subject}.{name}", alternatives(inspect.signature(member.fget).return_annotation))
        elif inspect.isroutine(member):
            yield from function_facts(subject if name == "__init__" else f"{subject}.{name}", member)


def is_worth_extending(base):
    return not is_internal(base) and base.__name__ not in ("object", "ABC", "ReprEnum", "BaseException")


def python_facts():
    for name in second_brain.__all__:
        value = getattr(second_brain, name)
        yield from (class_facts if inspect.isclass(value) else function_facts)(name, value)
    for path, names in IMPORT_PATHS.items():
        module = import_module(f"second_brain.{path}")
        for name in sorted({*names.split(), *getattr(module, "__all__", ())}):
            assert getattr(module, name) is getattr(second_brain, name)
            yield name, f"is also in second_brain.{path}"
    server = second_brain.MCPServer()
    with server.brain as brain:
        kept = {
            "settings trace_collector": brain,
            "brain trace_collector": server,
            "recall conversations trace_collector": second_brain.Planner(None, second_brain.ConversationStore()),
        }
        for names, owner in kept.items():
            yield from ((type(owner).__name__, f"has .{name}") for name in names.split() if hasattr(owner, name))
    for name in second_brain.Settings.model_fields:
        yield f"Settings > {name}", f"is read from SECOND_BRAIN_{name.upper()}"
    settings = second_brain.Settings.model_json_schema()
    yield from input_facts("config.toml", settings, settings)


def command_facts(subject, command):
    yield subject, "is a command"
    arguments = [parameter for parameter in command.params if not parameter.opts[0].startswith("-")]
    for parameter in command.params:
        names = [f"argument {arguments.index(parameter) + 1}"] if parameter in arguments else parameter.opts
        values = ["no value"] if getattr(parameter, "is_flag", False) else parameter.type_descriptor.choices
        for name in (f"{subject} > {name}" for name in [*names, *parameter.secondary_opts]):
            yield from ((name, f"takes {value}") for value in values or ["a value"])
            yield name, REQUIRED if parameter.required else f"defaults to {parameter.default}"
            if parameter.multiple or parameter.nargs < 0:
                yield name, "may be repeated"
    for name, child in sorted(getattr(command, "commands", {}).items()):
        yield from command_facts(f"{subject} {name}", child)


def choices_in(schema, document):
    """The schemas that a value may fit, with references followed."""
    if "$ref" in schema:
        target = document
        for part in schema["$ref"].split("/")[1:]:
            target = target[part]
        return choices_in(target, document)
    return [each for choice in schema.get("anyOf", []) for each in choices_in(choice, document)] or [schema]


def json_types(schema):
    values = [schema["const"]] if "const" in schema else schema.get("enum")
    return [json.dumps(value) for value in values] if values else [schema.get("type", "anything")]


def input_facts(subject, schema, document):
    if "default" in schema:
        yield subject, f"defaults to {json.dumps(schema['default'])}"
    for choice in choices_in(schema, document):
        yield from ((subject, f"takes {name}") for name in json_types(choice))
        yield from ((subject, f"demands {kind} {choice[key]}") for key, kind in SCHEMA_LIMITS.items() if key in choice)
        yield from ((f"{subject} > {name}", REQUIRED) for name in choice.get("required", []))
        for name, inner in parts_of(choice):
            yield from input_facts(f"{subject} > {name}", inner, document)


def output_facts(subject, schema, document, *, outermost=True):
    """Inside a result, a public model is only named, since its fields are among the Python facts."""
    names = []
    for choice in choices_in(schema, document):
        if not outermost and choice.get("title") in second_brain.__all__ and "properties" in choice:
            names.append(choice["title"])
            continue
        names += json_types(choice)
        for name, inner in parts_of(choice):
            yield from output_facts(f"{subject} > {name}", inner, document, outermost=False)
    yield from result_facts(subject, names)


def parts_of(schema):
    each = [("each", schema[key]) for key in ("items", "additionalProperties") if isinstance(schema.get(key), dict)]
    return [*schema.get("properties", {}).items(), *each]


def mcp_facts():
    async def ask():
        server = StdioServerParameters(command=sys.executable, args=["-m", "second_brain", "mcp"], env=dict(os.environ))
        async with Client(server) as client:
            return (await client.list_tools()).tools, (await client.list_prompts()).prompts

    tools, prompts = anyio.run(ask)
    for tool in tools:
        yield from input_facts(f"tool {tool.name}", tool.input_schema, tool.input_schema)
        yield from output_facts(f"tool {tool.name} result", tool.output_schema, tool.output_schema)
        if tool.annotations.read_only_hint:
            yield f"tool {tool.name}", "is read-only"
    for prompt in prompts:
        yield f"prompt {prompt.name}", "is a prompt"
        for argument in prompt.arguments or []:
            subject = f"prompt {prompt.name} > {argument.name}"
            yield from [(subject, "takes string"), (subject, REQUIRED if argument.required else "may be left out")]


def route_facts():
    document = json.loads(ROUTES.read_text(encoding="utf-8"))
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            subject = f"{method.upper()} {path}"
            yield subject, "is a route"
            inputs = [(f"{each['in']} {each['name']}", each, each["schema"]) for each in route.get("parameters", [])]
            body = route.get("requestBody", {})
            inputs += [("body", body, content["schema"]) for content in body.get("content", {}).values()]
            for name, given, schema in inputs:
                yield f"{subject} > {name}", REQUIRED if given.get("required") else "may be left out"
                yield from input_facts(f"{subject} > {name}", schema, document)
            for status, response in route["responses"].items():
                yield subject, f"may answer {status}"
                for media_type, content in response.get("content", {}).items():
                    yield from output_facts(f"{subject} {status} {media_type}", content.get("schema", {}), document)


def current_surface():
    commands = command_facts("brain", typer.main.get_command(app))
    return list(dict.fromkeys([*python_facts(), *commands, *mcp_facts(), *route_facts()]))
