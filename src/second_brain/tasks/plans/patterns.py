"""A plan's regular expressions. Python's can take years on a short text, so they run on Pydantic's linear engine."""

from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

_LONGEST_PATTERN = 2000


@lru_cache(maxsize=64)
def _compiled(pattern: str) -> SchemaValidator:
    if len(pattern) > _LONGEST_PATTERN:
        raise ValueError(f"a pattern may have {_LONGEST_PATTERN:,} characters at most")
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except SchemaError as error:
        cause = str(error).strip().splitlines()[-1].strip().removeprefix("error: ")
        raise ValueError(f"the pattern {pattern[:60]!r} cannot be used: {cause}") from None


def check_pattern(pattern: str) -> str:
    """Raises ValueError if it is malformed or too large, or has look-around or a back-reference."""
    _compiled(pattern)
    return pattern


def is_found(pattern: str, text: str) -> bool:
    return _compiled(pattern).isinstance_python(text.encode(errors="replace").decode())
