"""Markdown without its marks: what a model should read, and what a reply should show."""

import html
import re

from second_brain.language.raised import subscript, superscript
from second_brain.language.terms import composed

WIKILINK = re.compile(r"!?\[\[([^\[\]|#\\\n]{0,300})(?:#([^\[\]|\n]{0,300}?))?(?:\\?\|([^\[\]\n]{0,300}))?\]\]")
LINK = re.compile(r"!?\[((?:[^\[\]]|\[[^\[\]]{0,100}\]){0,400})\]\(((?:[^()\n]|\([^()\n]{0,200}\)){0,2000})\)")
_CODE = re.compile(r"(^[ \t>]*```.*?(?:^[ \t>]*```|\Z)|`[^`\n]+`)", re.MULTILINE | re.DOTALL)
_CODE_WORDS = 25
_MARKS = re.compile(
    r"^[ \t]*(?:>[ \t]?)+(?:\[![\w-]+\][+-]?)?|^[ \t]*+\|?[ :]*+-{3,}+[-|: ]*+$|^[ \t]*#{1,6} |\*\*|==(?=\S)|(?<=\S)=="
    r"|</?(?i:a|b|i|em|span|img|sup|sub|strong|mark|u|figure|details|aside|font|small|big|center|kbd|code|tt|ins|abbr"
    r"|cite|table|thead|tbody|ul|ol|iframe)(?=[\s/>])[^<>]{0,2000}>|\^\^(?=\w)|(?<=\w)\^\^"
    r"|(?<=\s)\^[\w-]{4,}$|\[\^[^\]\n]{1,40}\]|^[ \t]*(?:id|collapsed):: .*$|\x1b\[[\d;]{0,20}m",
    re.MULTILINE,
)
# Every match of `_MARKS` or `_EMPHASIS` has one of these, and they are far quicker to look for.
_SIGN_OF_MARKS = re.compile(r"[>#*_^\x1b]|---|==|::")
# Dataview's inline queries and Logseq's. Code such as `=SUM(A1)` or `= 5` is no query.
QUERY = re.compile(
    r"`\$?= *+(?=[^`\n]{0,300}?(?:\bthis\.|\bdv\.|\[\[|\b(?:date|dur|dateformat|choice|link)\())(?![=>])[^`\n]++`"
    r"|\{\{query [^{}\n]{0,1000}\}\}"
)
_EMPHASIS = re.compile(r"(?<![\w*])([*_])(?=\S)([^*_\n]{1,200})(?<=\S)\1(?![\w*])")
# Stars among digits are a code to dial, or a power.
_STARS_AS_WRITTEN = re.compile(r"(\*{1,2}\d{1,20}\*[\d*]{0,60}#(?!\w)|\d\*\*\d)")
_BREAKING_TAGS = re.compile(
    r"(?: ?</?(?:p|br|hr|div|summary|tr|td|th|li|h[1-6]|blockquote|figcaption)(?=[\s/>])[^<>]{0,2000}>)+ ?", re.I
)
_SHIFTED = re.compile(r"<su([pb])(?: [^<>]{0,200})?>(.{1,80}?)</su\1>", re.IGNORECASE)
_STRIKING_TAG = re.compile(r"<(del|s|strike)(?: [^<>]{0,200})?>\s*+(.{1,2000}?)\s?</\1>", re.IGNORECASE | re.DOTALL)
_CHECKBOX = re.compile(r"<input\b(?=[^<>]{0,200}checkbox)[^<>]{0,300}> ?", re.IGNORECASE)
_COMMENT = re.compile(r"<!--\s*+(.{0,2000}?)\s?-->", re.DOTALL)
_ENTITY = re.compile(r"&#?\w{2,10};")
_STRUCK = re.compile(r"(?<!~)~~(?=[^\s~])(?:[^~\n]|~(?!~)|\n(?!\n)){1,2000}+~~")
_ORG_STRUCK = re.compile(r"(?<![^\s(])\+(?=[^\s+])([^+]{1,500}+)(?<=\S)\+(?![^\s.,;:!?)])")
_ORG_LINK = re.compile(r"\[\[[^\[\]\n]{1,2000}+\]\[([^\[\]]{1,400}+)\]\]")
_ORG_SHIFTED = re.compile(r"(?<=\w)([_^])\{([^{}\n]{1,40})\}")
_ORG_KEY = re.compile(r"^[ \t]*+(?::|#\+)(?=[\w-]++: )", re.MULTILINE)
_RST_SHIFTED = re.compile(r"(?:\\ )?:su([pb])(?:erscript|script)?:`([^`\n]{1,80})`(?:\\ )?")
_RST_LINK = re.compile(r"(:(?:ref|doc):)?`([^`<>]{1,200}?)\s<[^`<>\s]{1,2000}>`(?(1)|__?)")
_FIELD = re.compile(
    r"\[(\w[\w /-]{0,40}):: *+([^\[\]\n]{0,300}+)\]|(?:^|(?<=[\s(]))(\w[\w/-]{0,40}+)::(?= |$)", re.MULTILINE
)
BLOCK_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Logseq's, bare or embedded. One that has a label of its own is a link.
BLOCK_REFERENCE = re.compile(rf"(?<!\]\()(\{{\{{embed )?\(\(({BLOCK_ID})\)\)(?(1) ?\}}\}})")
_LABELLED_REFERENCE = re.compile(rf"\[([^\[\]\n]{{1,400}})\]\(\(\({BLOCK_ID}\)\)\)")
_BARE_ID_LINK = re.compile(r"\[\[id:[\w-]{1,80}\]\]")
_UNSEEN = "(…)"


def wikilink_label(match: re.Match[str]) -> str:
    section = "" if (match[2] or "").startswith("^") else match[2]
    return match[3] or " ".join(filter(None, [match[1].rpartition("/")[2], section]))


def without_struck(plain: str) -> str:
    """What still holds."""
    return _STRUCK.sub("", plain) if "~~" in plain else plain


def unbroken_spans(text: str) -> list[range]:
    """Where a cut would part words from the marks that say they do not hold, or break a link."""
    by_sign = {"~~": [_STRUCK], "<": [_STRIKING_TAG, _COMMENT], "+": [_ORG_STRUCK], "[[": [_ORG_LINK, WIKILINK]}
    patterns = [pattern for sign, some in by_sign.items() if sign in text for pattern in some]
    return [range(found.start() + 1, found.end()) for pattern in patterns for found in pattern.finditer(text)]


def org_as_markdown(org: str) -> str:
    """The marks that mean something else, or nothing, outside Org."""
    shifted = _ORG_SHIFTED.sub(lambda found: (superscript if found[1] == "^" else subscript)(found[2]), org)
    return _ORG_STRUCK.sub(r"~~\1~~", _ORG_KEY.sub("", shifted))


def _shifted(found: re.Match[str]) -> str:
    inner = html.unescape(LINK.sub(r"\1", _MARKS.sub("", found[2])))
    return superscript(inner) if found[1] in "pP" else subscript(inner)


def _without_tags(prose: str) -> str:
    """Tags that carry meaning become text that does."""
    prose = _STRIKING_TAG.sub(r"~~\2~~", _SHIFTED.sub(_shifted, prose))
    prose = _CHECKBOX.sub(lambda box: "[x] " if re.search(r"(?i)\schecked\b", box[0]) else "[ ] ", prose)
    return _BREAKING_TAGS.sub(" ", _COMMENT.sub(r"(comment: \1)", prose))


def _without_links(prose: str) -> str:
    prose = _BARE_ID_LINK.sub(_UNSEEN, _ORG_LINK.sub(r"\1", _LABELLED_REFERENCE.sub(r"\1", prose)))
    prose = re.sub(r"\{\{embed (\[\[[^{}\n]{1,300}\]\]) ?\}\}", r"\1", prose)
    return LINK.sub(r"\1", WIKILINK.sub(wikilink_label, prose))


def _without_marks(prose: str) -> str:
    parts = _STARS_AS_WRITTEN.split(prose) if "*" in prose else [prose]
    parts[::2] = [_EMPHASIS.sub(r"\2", _MARKS.sub("", part)) for part in parts[::2]]
    return "".join(parts)


def without_code(text: str) -> str:
    return _CODE.sub(" ", text) if "`" in text else text


def plain_text(markdown: str) -> str:
    """Links become their labels and emphasis and queries are dropped. Code stays as it is."""
    if ":su" in markdown or ">`" in markdown:
        # reStructuredText writes these in backticks, which would pass for code.
        markdown = _RST_LINK.sub(r"\2", _RST_SHIFTED.sub(_shifted, markdown))
    markdown = composed(markdown)
    pieces = _CODE.split(markdown) if "`" in markdown else [markdown]
    pieces[1::2] = ["" if QUERY.fullmatch(code) else code for code in pieces[1::2]]
    for at in range(0, len(pieces), 2):
        prose = QUERY.sub("", pieces[at]) if "{{" in pieces[at] else pieces[at]
        prose = _without_tags(prose) if "<" in prose else prose
        prose = BLOCK_REFERENCE.sub(_UNSEEN, prose) if "((" in prose else prose
        prose = _without_links(prose) if "]" in prose else prose
        prose = _without_marks(prose) if _SIGN_OF_MARKS.search(prose) else prose
        if "::" in prose:
            prose = _FIELD.sub(lambda field: f"{field[3]}:" if field[3] else f"{field[1]}: {field[2]}", prose)
        pieces[at] = _ENTITY.sub(lambda entity: html.unescape(entity[0]), prose) if "&" in prose else prose
    return "".join(pieces).strip()


def for_models(plain: str) -> str:
    """Code as its first few distinct words: its punctuation is many tokens and means little to a language model."""

    def gist(block: re.Match[str]) -> str:
        return " ".join(list(dict.fromkeys(re.findall(r"[^\W_]+", block[0])))[:_CODE_WORDS])

    return re.sub(r"(?s)```.*?(?:```|\Z)", gist, plain).replace("`", "") if "`" in plain else plain


def one_line(text: str) -> str:
    """Plain text on one line, without fences or the padding of tables."""
    # A link with code in its label is not seen until the code's own marks are passed over.
    plain = plain_text(LINK.sub(r"\1", text) if "[`" in text or "`](" in text else text)
    if "```" in plain or "----" in plain or "====" in plain:
        plain = re.sub(r"(?m)^[ \t]*```.*$|-{4,}|={4,}", " ", plain)
    return " ".join(plain.split())


def inert(text: str) -> str:
    """Text as one Markdown paragraph with no HTML, link or picture: a host would fetch what a note points at."""
    return re.sub(r"[<\\*]|(?<=\])[(:]|&(?=#?\w+;)|^(?:[#>+-]|`(?=``)|~(?=~~))", r"\\\g<0>", " ".join(text.split()))
