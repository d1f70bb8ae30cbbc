"""Fits a prompt into a model's context."""

from bisect import bisect_right
from dataclasses import dataclass

from second_brain.errors import ChatModelError
from second_brain.llm.endpoint import Endpoint
from second_brain.llm.prompt import Prompt

# The model's tokenizer is unknown. This errs high for English, and gives Chinese a token for each character.
_BYTES_PER_TOKEN = 3
_CHAT_TEMPLATE_TOKENS = 48
_LARGEST_SHARE_KEPT_FOR_REPLY = 1 / 3
_LARGEST_SHARE_WITH_THINKING = 1 / 2
_SHORTEST_ABRIDGED_TOKENS = 30
_THINKING_TOKENS = 8000


@dataclass(frozen=True)
class Call:
    system: str
    user: str
    most_output_tokens: int
    material_dropped: int


def fit(prompt: Prompt, endpoint: Endpoint, *, correction: str = "", rejected: str = "") -> Call:
    """Material is dropped from its end, and abridgeable lines give way to it until they have half of the room.

    A correction follows the task, with the rejected reply if there is room.

    Raises:
        ChatModelError: even with no material, the prompt leaves no room for a reply.
    """
    wanted = prompt.most_output_tokens + (_THINKING_TOKENS if endpoint.thinks else 0)
    quoted = f"<rejected_reply>\n{rejected}\n</rejected_reply>" if rejected else ""
    material, task = list(prompt.material), prompt.task
    if context := endpoint.context_tokens:
        for_reply = min(prompt.most_output_tokens, int(context * _LARGEST_SHARE_KEPT_FOR_REPLY))
        room = context - for_reply - _CHAT_TEMPLATE_TOKENS - _tokens(prompt.system) - _tokens(_abridged(prompt, 0))
        if room < 0:
            raise ChatModelError(
                f"The prompt needs about {context - room:,} tokens, and {endpoint} is taken to have {context:,}. "
                "Give the server a larger context, and set SECOND_BRAIN_CONTEXT_TOKENS to it."
            )
        if endpoint.thinks:
            for_thinking = min(min(wanted, int(context * _LARGEST_SHARE_WITH_THINKING)) - for_reply, room // 2)
            for_reply, room = for_reply + for_thinking, room - for_thinking
        correction = _shortened(correction, room)
        room -= _tokens(correction)
        task = _abridged(prompt, max(room // 2, room - sum(map(_tokens, material))))
        room -= _tokens(task) - _tokens(_abridged(prompt, 0))
        # Repeating a bad reply is not worth most of the evidence.
        quoted = quoted if _tokens(quoted) <= room // 2 else ""
        room -= _tokens(quoted) + sum(map(_tokens, material))
        while room < 0:
            room += _tokens(material.pop())
        wanted = min(wanted, for_reply + room)
    user = "\n\n".join(filter(None, [*material, task, quoted, correction]))
    return Call(_encodable(prompt.system), _encodable(user), wanted, len(prompt.material) - len(material))


def _abridged(prompt: Prompt, spare: int) -> str:
    """The longest form of the task that is at most `spare` tokens longer than its shortest."""

    def cut_to(tokens: int) -> str:
        return "\n".join(_cut(line, tokens) if line in prompt.abridgeable else line for line in prompt.task.split("\n"))

    lengths = range(_SHORTEST_ABRIDGED_TOKENS, max([_SHORTEST_ABRIDGED_TOKENS, *map(_tokens, prompt.abridgeable)]) + 1)
    most = _tokens(cut_to(lengths[0])) + spare
    return cut_to(lengths[bisect_right(lengths, most, key=lambda tokens: _tokens(cut_to(tokens))) - 1])


def _cut(line: str, tokens: int) -> str:
    """A line that ends in a quotation still closes it."""
    if _tokens(line) <= tokens:
        return line
    return _shortened(line, tokens - 2).rstrip("\\") + ('…"' if line.endswith('"') else "…")


def _tokens(text: str) -> int:
    """Rounded up, with the blank line that follows it."""
    return len(text.encode(errors="replace")) // _BYTES_PER_TOKEN + 2 if text else 0


def _shortened(text: str, tokens: int) -> str:
    return text.encode(errors="replace")[: max(tokens - 2, 0) * _BYTES_PER_TOKEN].decode(errors="ignore")


def _encodable(text: str) -> str:
    """An argument that is not UTF-8 arrives with lone surrogates."""
    return text.encode(errors="replace").decode()
