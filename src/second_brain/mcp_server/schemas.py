"""Input schemas as every host accepts them. The server still validates against the full ones."""

from typing import Any

Schema = dict[str, Any]
# A host may turn a schema into a grammar, which spells out a string's length. A title only repeats the name.
_LEFT_OUT = ("$defs", "$ref", "const", "maxLength", "title", "discriminator")


def for_hosts(schema: Schema, definitions: Schema | None = None) -> Schema:
    """Hosts on Gemini reject `$ref` and `const`."""
    known = schema.get("$defs", {}) if definitions is None else definitions
    if "$ref" in schema:
        schema = known[schema["$ref"].rpartition("/")[2]] | schema
    plain: Schema = {"enum": [schema["const"]]} if "const" in schema else {}
    for key, value in schema.items():
        if key == "properties":
            plain[key] = {name: for_hosts(part, known) for name, part in value.items()}
        elif key in ("anyOf", "oneOf", "allOf", "prefixItems"):
            plain[key] = [for_hosts(part, known) for part in value]
        elif key in ("items", "additionalProperties") and isinstance(value, dict):
            plain[key] = for_hosts(value, known)
        elif key not in _LEFT_OUT:
            plain[key] = value
    return plain
