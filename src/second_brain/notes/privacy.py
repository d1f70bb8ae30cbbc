"""Whether a note is marked private. A mark that is misplaced or oddly spelt still counts: in doubt, hide."""

import re
import unicodedata

from second_brain.notes.front_matter import read_front_matter
from second_brain.notes.links import find_tags
from second_brain.notes.model import Outline

_KEY = r"(?:is[-_ ]?)?private?"
_NO = r"(?:false|no|off|nil|none|public|[fn0])"
_GAP = r"""[ \t*_"'“”‘’]*+"""
_PROPERTY = re.compile(_KEY)
_REFUSAL = re.compile(rf"{_GAP}{_NO}{_GAP}(?:#.*)?", re.IGNORECASE)
_NAME = re.compile(r"(?<![\w/-])private(?![\w-])", re.IGNORECASE)
_AUDIENCES = ("visibility", "privacy", "access", "sensitivity")
# A key with one word for its value, on a line of its own or inside brackets. More words would be a sentence.
_MARK = re.compile(
    rf"""(?: ^[^\w\n]*+ | [\[({{] | ,(?=[^\n{{}}]{{0,200}}}}) ) {_GAP}
    (?P<mark> {_KEY} {_GAP} (?: :: [ \t] | [:=](?!:) ) {_GAP} \[?
              (?: (?!{_NO}\b) (?: [^\W\d_]++ | 1 | [✓✔✅🔒] ) | \n[ \t-]++ (?:true|yes) )
            | (?:{"|".join(_AUDIENCES)}) {_GAP} [:=]++ {_GAP} private )
    {_GAP} (?: [\]),}}\#] | [^\w\n]*+$ )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_UNDER_A_RULE = re.compile(r"^(?:---|\+\+\+)[ \t]*+\n((?:(?!---|\+\+\+).++\n?)++)", re.MULTILINE)
_LONGEST_QUOTE = 80
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_FENCE = re.compile(r"[ \t>]*+(`{3,}+(?!.*`)|~~~|#\+(?:begin|end)_(?:src|example))", re.IGNORECASE)
_INLINE_CODE = re.compile(r"`[^`\n]++`")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,30}-----\s++(?:[\w-]{1,40}:.{0,200}+\s++){0,3}[A-Za-z0-9+/=]{20}"
)


def holds_private_key(text: str) -> bool:
    return _PRIVATE_KEY.search(text) is not None


def is_declared_private(outline: Outline) -> bool:
    """By a property or a tag."""
    tags = find_tags(outline.text) if "private" in outline.text.lower() else []
    return any(_declares(key, value) for key, value in [*outline.properties.items(), ("tags", tags)])


def stray_mark(text: str) -> str | None:
    """A mark anywhere outside code, as in broken front matter, a second block of it, or a Logseq block."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    if "privat" not in text.lower():
        return None
    text = _outside_code(text)
    if found := _MARK.search(text):
        return " ".join(found["mark"].split())[:_LONGEST_QUOTE]
    for lines in _UNDER_A_RULE.findall(text):
        properties = read_front_matter(f"---\n{lines}\n---").properties if "privat" in lines.lower() else {}
        for key, value in properties.items():
            if _declares(key, value):
                return f"{key}: {' '.join(_texts(value))}"[:_LONGEST_QUOTE]
    return None


def _declares(key: str, value: object) -> bool:
    texts = _texts(value)
    if _PROPERTY.fullmatch(key):
        return not (texts and all(map(_REFUSAL.fullmatch, texts)))
    return key in ("tags", "tag", *_AUDIENCES) and any(map(_NAME.search, texts))


def _texts(value: object) -> list[str]:
    """One level only: YAML's aliases can nest a few lines into millions of items."""
    return [str(item) for item in (value if isinstance(value, list) else [value]) if isinstance(item, str | int)]


def _outside_code(text: str) -> str:
    """A fence that is never closed may be a slip, and one that opens the note may hold pasted front matter."""
    kept: list[str] = []
    opened_at, fence = 0, ""
    for line in text.lstrip().split("\n"):
        kept.append(_INLINE_CODE.sub("code", line))
        if found := _FENCE.match(line):
            if not fence:
                opened_at, fence = len(kept) - 1, found[1][0]
            elif fence == found[1][0]:
                fence = ""
                if opened_at:
                    del kept[opened_at:]
    return "\n".join(kept)
