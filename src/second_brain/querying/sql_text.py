"""What can be told from SQL's words alone."""

import re

_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))|(?P<quoted>(?:'[^']*')+|(?:"[^"]*")+|(?:`[^`]*`)+|\[[^\]]*\])"""
    r"|[\w$\x80-\U0010ffff]+",
    re.DOTALL,
)


def words_of(sql: str) -> list[str]:
    """Keywords, names and strings, in lower case and without their quotes."""
    tokens = (token for token in _TOKEN.finditer(sql) if not token["comment"])
    return [(_unquoted(token[0]) if token["quoted"] else token[0]).lower() for token in tokens]


def with_strict_names(sql: str) -> str:
    """SQLite takes an unknown name in double quotes for a string. In backticks it is an error."""
    return _TOKEN.sub(lambda t: f"`{_unquoted(t[0]).replace('`', '``')}`" if t[0][0] == '"' else t[0], sql)


def _unquoted(token: str) -> str:
    return token[1:-1].replace(token[-1] * 2, token[-1])
