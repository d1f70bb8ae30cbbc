"""Text from notes and models as HTML that can do nothing: no markup of its own, no images, and only plain links."""

import re
from collections.abc import Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict


class _Renderer(RendererHTML):
    def image(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        caption = self.renderInlineAsText(tokens[idx].children, options, env)
        return escapeHtml(f"[image: {caption}]" if caption else "[image]")

    def link_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        tokens[idx].attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
        return self.renderToken(tokens, idx, options, env)

    def td_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        # A column's alignment comes as a style attribute, which the page's policy forbids.
        if style := tokens[idx].attrs.pop("style", None):
            tokens[idx].attrs["align"] = str(style).removeprefix("text-align:")
        return self.renderToken(tokens, idx, options, env)

    th_open = td_open


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://", "mailto:"))


def _keep_stars_in_words(state: StateCore) -> None:
    """Stars that touch a letter, digit or # on the outside, as in *4417*9# or 2*3*4, are the writer's own."""
    for tokens in (token.children for token in state.tokens if token.children):
        opened: list[int] = []
        for at, token in enumerate(tokens):
            if token.type == "em_open":
                opened.append(at)
            elif token.type == "em_close":
                start = opened.pop()
                before, after = tokens[max(start - 1, 0) : start], tokens[at + 1 : at + 2]
                outside = [*(other.content[-1:] for other in before), *(other.content[:1] for other in after)]
                if any(re.match("[0-9A-Za-z#]", character) for character in outside):
                    for star in (tokens[start], token):
                        star.type, star.content, star.nesting = "text", star.markup, 0


@cache
def _parser() -> _Parser:
    parser = _Parser("js-default", {"html": False, "breaks": True}, renderer_cls=_Renderer)
    parser.core.ruler.push("stars_in_words", _keep_stars_in_words)
    # Its rules are compiled on first use, which threads must not do at once.
    parser.render("*a*\n\n- b")
    return parser


def render(texts: Sequence[str]) -> list[str]:
    return [_parser().render(text) for text in texts]


def render_inline(text: str) -> str:
    return str(_parser().renderInline(text))
