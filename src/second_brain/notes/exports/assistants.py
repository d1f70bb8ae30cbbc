"""The conversations that ChatGPT and Claude export, as a JSON list."""

import json
import re
from collections.abc import Generator, Iterator
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any, BinaryIO, TextIO

from second_brain.language.dates import day_of, stamped_day
from second_brain.notes.exports.streams import CHUNK, DAMAGED, LARGEST_ENTRY, text_of
from second_brain.notes.markdown import markdown_outline
from second_brain.notes.model import Entry, Part, Place

_DECODER = json.JSONDecoder(strict=False)
_LONGEST_TOKEN = 30
# ChatGPT's references to search results, between characters of private use.
_CITATION = re.compile(
    "\ue200(?:cite|filecite|navlist|i|image_group)\ue202[^\ue201]{0,2000}\ue201|【\\d+[:†][^】]{0,80}】"
)
_Said = tuple[str, date | None, bool]
"""A message's text, its day, and whether the assistant wrote it."""


def read_conversations(file: BinaryIO, date_order: str | None) -> Generator[Entry, None, None]:
    in_damage = False
    with text_of(file) as text:
        for line, found in _objects(text):
            if found and ("mapping" in found or "chat_messages" in found):
                in_damage = False
                yield _entry(found, line)
            elif not in_damage:
                in_damage = True
                yield Entry(line, left_out=DAMAGED)


def _objects(text: TextIO) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Each outermost object with its line, and None for a broken one. Unlike a JSON parser, it then goes on."""
    buffer, at, line = "", 0, 1
    while True:
        start = buffer.find("{", at)
        line += buffer.count("\n", at, start if start >= 0 else None)
        if start < 0:
            buffer, at = text.read(CHUNK), 0
            if not buffer:
                return
            continue
        try:
            found, at = _DECODER.raw_decode(buffer, start)
        except json.JSONDecodeError as error:
            cut_short = error.msg.startswith("Unterminated") or error.pos > len(buffer) - _LONGEST_TOKEN
            size = len(buffer) - start
            if cut_short and size < LARGEST_ENTRY and (more := text.read(max(CHUNK, size))):
                buffer, at = buffer[start:] + more, 0
                continue
            found, at = None, start + 1
        except (ValueError, RecursionError):
            found, at = None, start + 1
        yield line, found
        line += buffer.count("\n", start, at)


def _entry(conversation: dict[str, Any], line: int) -> Entry:
    try:
        started = _day(conversation.get("create_time") or conversation.get("created_at"))
        parts = []
        for text, day, generated in (_chatgpt if "mapping" in conversation else _claude)(conversation):
            # Something invisible comes first, so that a reply that starts with a rule is not taken for front matter.
            outline = markdown_outline("\u200b\n\n" * text.startswith(("---", "+++")) + _storable(text))
            outline.blocks = [replace(block, place=Place("line", line)) for block in outline.blocks]
            parts.append(Part(outline, day or started, generated))
        return Entry(line, _storable(conversation.get("title") or conversation.get("name") or "(untitled)"), parts)
    except (AttributeError, LookupError, TypeError, ValueError):
        return Entry(line, left_out=DAMAGED)


def _chatgpt(conversation: dict[str, Any]) -> Iterator[_Said]:
    """Only the branch that was last shown: the others were edited away or answered again."""
    nodes, branch = conversation["mapping"], {}
    key = conversation.get("current_node")
    key = key if key in nodes else next(reversed(nodes), None)
    while key in nodes and key not in branch:
        branch[key] = nodes[key].get("message") or {}
        key = nodes[key].get("parent")
    for message in reversed(branch.values()):
        role = (message.get("author") or {}).get("role")
        hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        if role in ("user", "assistant") and not hidden and message.get("recipient") in (None, "all"):
            parts = (message.get("content") or {}).get("parts") or []
            texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
            text = _CITATION.sub("", "\n\n".join(filter(None, texts)))
            yield text, _day(message.get("create_time")), role == "assistant"


def _claude(conversation: dict[str, Any]) -> Iterator[_Said]:
    for message in conversation["chat_messages"]:
        # Beside the blocks, `text` also holds the thinking.
        texts = [block.get("text") for block in message.get("content") or [] if block.get("type") == "text"]
        text = "\n\n".join(filter(None, texts)) or message.get("text") or ""
        yield text, _day(message.get("created_at")), message.get("sender") != "human"


def _day(stamp: object) -> date | None:
    if isinstance(stamp, int | float) and 0 < stamp < 1e10:
        return day_of(datetime.fromtimestamp(stamp, UTC))
    return stamped_day(stamp) if isinstance(stamp, str) else None


def _storable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no database takes."""
    return text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")
