"""Makes a JSON Schema safe for a server that turns it into a grammar. Validation still has the whole schema."""

from typing import Any

# llama.cpp writes out each repetition. Past 2,000 it answers with an error, and Ollama's runner dies.
_MOST_REPETITIONS = 1000
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs")
_VALUES = ("const", "default", "enum", "examples")


def for_grammar(schema: Any) -> Any:
    """Without large counts, and without patterns, of which those servers read only a small dialect."""
    if isinstance(schema, list):
        return list(map(for_grammar, schema))
    if not isinstance(schema, dict):
        return schema
    kept = {}
    for keyword, value in schema.items():
        if keyword in _NAMED_SCHEMAS:
            kept[keyword] = {name: for_grammar(inner) for name, inner in value.items()}
        elif keyword != "pattern" and not (keyword in _COUNTS and value > _MOST_REPETITIONS):
            kept[keyword] = value if keyword in _VALUES else for_grammar(value)
    return kept
