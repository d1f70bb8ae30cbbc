"""A plan's JSON Schemas. References are expanded here, within a budget, so the validator has none to follow."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from second_brain.tasks.plans.bounds import DEEPEST, place_name, short_line
from second_brain.tasks.plans.patterns import check_pattern, is_found
from second_brain.tasks.plans.references import EVERY

_MOST_PARTS = 2000
_ONE_SCHEMA = ("items", "contains", "additionalProperties", "propertyNames", "not", "if", "then", "else")
_LISTED_SCHEMAS = ("allOf", "anyOf", "oneOf", "prefixItems")
_NAMED_SCHEMAS = ("properties", "dependentSchemas")
_DEFINITIONS = ("$defs", "definitions")
# `$schema` would swap the validator for one that uses Python's regular expressions.
_DROPPED = ("$schema", "$id", "$ref", *_DEFINITIONS)
# These take unbounded time, or follow references of their own.
_REFUSED = ("patternProperties", "unevaluatedProperties", "unevaluatedItems", "$dynamicRef", "$recursiveRef")


def schema_problem(schema: Mapping[str, Any]) -> str | None:
    """Why it cannot be used, if it cannot."""
    try:
        if schema:
            _validator(json.dumps(schema))
    except ValueError as error:
        return short_line(str(error))
    return None


def mismatch(schema: Mapping[str, Any], value: Any) -> str | None:
    """How the value fails to fit the schema, if it does."""
    if not schema:
        return None
    if problem := schema_problem(schema):
        return f"the schema cannot be used: {problem}"
    from jsonschema.exceptions import best_match

    try:
        error = best_match(_validator(json.dumps(schema)).iter_errors(value))
    except (RecursionError, ArithmeticError, ValueError):
        return "the output is too deep or too large to check"
    if error is None:
        return None
    # The message starts with the value, which may be long, and ends with what is wrong.
    message = error.message if len(error.message) <= 200 else f"{error.message[:80]} … {error.message[-120:]}"
    return short_line(f"{place_name(['output', *error.absolute_path])}: {message}")


def rules_out(schema: Any, path: Sequence[str]) -> bool:
    """Whether the schema plainly says that a value has no such field."""
    for at, field in enumerate(path):
        if not isinstance(schema, Mapping):
            return False
        if schema.get("type") in ("string", "number", "integer", "boolean", "null"):
            return True
        if schema.get("type") == "array":
            schema = None if "prefixItems" in schema else schema.get("items")
            if not field.isdecimal() and field != EVERY:
                return rules_out(schema, path[at:])
        elif field in schema.get("properties", {}):
            schema = schema["properties"][field]
        else:
            return schema.get("additionalProperties") is False
    return False


@lru_cache(maxsize=256)
def _validator(schema_text: str) -> Any:
    from jsonschema import SchemaError
    from referencing import Registry

    schema = json.loads(schema_text)
    try:
        _validator_class().check_schema(schema, format_checker=None)
    except SchemaError as error:
        raise ValueError(f"{place_name(['schema', *error.absolute_path])}: {error.message}") from None
    # Without a registry of its own, the library fetches what it does not know.
    return _validator_class()(_Expansion(schema).of(schema, 0), registry=Registry())


@cache
def _validator_class() -> Any:
    from jsonschema import Draft202012Validator, ValidationError, validators

    def pattern(_validator: Any, wanted: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not is_found(wanted, value):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    def unique_items(_validator: Any, wanted: bool, value: Any, _schema: Any) -> Iterator[ValidationError]:
        """The library's own compares every pair."""
        if (
            wanted
            and isinstance(value, list)
            and len({json.dumps(each, sort_keys=True) for each in value}) < len(value)
        ):
            yield ValidationError("the items are not unique")

    keywords = {"pattern": pattern, "uniqueItems": unique_items}
    return validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]


class _Expansion:
    def __init__(self, root: Mapping[str, Any]) -> None:
        self._targets = {f"#/{key}/{name}": part for key in _DEFINITIONS for name, part in root.get(key, {}).items()}
        self._parts = 0

    def of(self, schema: Any, depth: int) -> Any:
        self._parts += 1
        if self._parts > _MOST_PARTS or depth > DEEPEST:
            raise ValueError("it is too large or too deep, or refers to itself")
        if isinstance(schema, bool):
            return schema
        if refused := [key for key in _REFUSED if key in schema]:
            raise ValueError(f"{refused[0]} is not supported")
        check_pattern(schema.get("pattern", ""))
        expanded = {key: self._under(key, value, depth + 1) for key, value in schema.items() if key not in _DROPPED}
        if "$ref" in schema:
            if schema["$ref"] not in self._targets:
                raise ValueError(f"$ref must name one of its own $defs, and {schema['$ref']!r} is never fetched")
            expanded["allOf"] = [*expanded.get("allOf", []), self.of(self._targets[schema["$ref"]], depth + 1)]
        return expanded

    def _under(self, keyword: str, value: Any, depth: int) -> Any:
        if keyword in _LISTED_SCHEMAS:
            return [self.of(part, depth) for part in value]
        if keyword in _NAMED_SCHEMAS:
            return {name: self.of(part, depth) for name, part in value.items()}
        return self.of(value, depth) if keyword in _ONE_SCHEMA else value
