"""Markdown without its marks: what a model should read, and what a reply should show."""

import re

from second_brain.language.terms import composed

WIKILINK = re.compile(r"!?\[\[([^\[\]|#\\\n]{0,300})(?:#([^\[\]|\n]{0,300}?))?(?:\\?\|([^\[\]\n]{0,300}))?\]\]")
LINK = re.compile(r"!?\[((?:[^\[\]]|\[[^\[\]]{0,100}\]){0,400})\]\(((?:[^()\n]|\([^()\n]{0,200}\)){0,2000})\)")
_CODE = re.compile(r"(^[ \t>]*```.*?(?:^[ \t>]*```|\Z)|`[^`\n]+`)", re.MULTILINE | re.DOTALL)
_CODE_WORDS = 25
_MARKS = re.compile(
    r"^[ \t]*(?:>[ \t]?)+(?:\[![\w-]+\][+-]?)?|^[ \t]*+\|?[ :]*+-{3,}+[-|: ]*+$|^[ \t]*#{1,6} |\*\*|==(?=\S)|(?<=\S)=="
    r"|</?(?:a|b|i|p|em|br|div|span|img|sup|sub|strong|mark|u|figure|details|summary|aside)\b[^<>]{0,2000}>"
    r"|(?<=\s)\^[\w-]{4,}$|\[\^[^\]\n]{1,40}\]|^[ \t]*(?:id|collapsed):: .*$|\x1b\[[\d;]{0,20}m",
    re.MULTILINE,
)
# Dataview's inline queries and Logseq's. Code such as `=SUM(A1)` or `= 5` is no query.
QUERY = re.compile(
    r"`\$?= *+(?=[^`\n]{0,300}?(?:\bthis\.|\bdv\.|\[\[|\b(?:date|dur|dateformat|choice|link)\())(?![=>])[^`\n]++`"
    r"|\{\{query [^{}\n]{0,1000}\}\}"
)
_EMPHASIS = re.compile(r"(?<![\w*])([*_])(?=\S)([^*_\n]{1,200})(?<=\S)\1(?![\w*])")


def wikilink_label(match: re.Match[str]) -> str:
    return match[3] or " ".join(filter(None, [match[1].rpartition("/")[2], match[2]]))


def without_code(text: str) -> str:
    return _CODE.sub(" ", text) if "`" in text else text


def plain_text(markdown: str) -> str:
    """Links become their labels and emphasis and queries are dropped. Code stays as it is."""
    pieces = _CODE.split(composed(markdown))
    pieces[1::2] = ["" if QUERY.fullmatch(code) else code for code in pieces[1::2]]
    for at in range(0, len(pieces), 2):
        prose = QUERY.sub("", pieces[at]) if "{{" in pieces[at] else pieces[at]
        if "]" in prose:
            prose = LINK.sub(r"\1", WIKILINK.sub(wikilink_label, prose))
        pieces[at] = _EMPHASIS.sub(r"\2", _MARKS.sub("", prose))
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
    return " ".join(re.sub(r"(?m)^[ \t]*```.*$|-{4,}|={4,}", " ", plain).split())


def inert(text: str) -> str:
    """Text as one Markdown paragraph with no HTML, link or picture: a host would fetch what a note points at."""
    return re.sub(r"[<\\*]|(?<=\])[(:]|&(?=#?\w+;)|^(?:[#>+-]|`(?=``)|~(?=~~))", r"\\\g<0>", " ".join(text.split()))
