"""Fits a prompt into a model's context."""

from dataclasses import dataclass

from second_brain.errors import ChatModelError
from second_brain.llm.endpoint import Endpoint
from second_brain.llm.prompt import Prompt

# The model's tokenizer is unknown. This errs high for English, and gives Chinese a token for each character.
_BYTES_PER_TOKEN = 3
_CHAT_TEMPLATE_TOKENS = 48
_LARGEST_SHARE_KEPT_FOR_REPLY = 1 / 3
# Claude thinks before it answers, out of the same allowance as the answer.
_THINKING_TOKENS = 8000


@dataclass(frozen=True)
class Call:
    system: str
    user: str
    most_output_tokens: int
    material_dropped: int


def fit(prompt: Prompt, endpoint: Endpoint, *, correction: str = "", rejected: str = "") -> Call:
    """Material is dropped from its end. A correction follows the task, with the rejected reply if there is room.

    Raises:
        ChatModelError: even with no material, the prompt leaves no room for a reply.
    """
    wanted = prompt.most_output_tokens + (_THINKING_TOKENS if endpoint.protocol == "anthropic" else 0)
    quoted = f"<rejected_reply>\n{rejected}\n</rejected_reply>" if rejected else ""
    material = list(prompt.material)
    if context := endpoint.context_tokens:
        for_reply = min(prompt.most_output_tokens, int(context * _LARGEST_SHARE_KEPT_FOR_REPLY))
        room = context - for_reply - _CHAT_TEMPLATE_TOKENS - _tokens(prompt.system) - _tokens(prompt.task)
        if room < 0:
            raise ChatModelError(
                f"The prompt needs about {context - room:,} tokens, and {endpoint} is taken to have {context:,}. "
                "Give the server a larger context, and set SECOND_BRAIN_CONTEXT_TOKENS to it."
            )
        correction = _shortened(correction, room)
        room -= _tokens(correction)
        # Repeating a bad reply is not worth most of the evidence.
        quoted = quoted if _tokens(quoted) <= room // 2 else ""
        room -= _tokens(quoted) + sum(map(_tokens, material))
        while room < 0:
            room += _tokens(material.pop())
        wanted = min(wanted, for_reply + room)
    user = "\n\n".join(filter(None, [*material, prompt.task, quoted, correction]))
    return Call(_encodable(prompt.system), _encodable(user), wanted, len(prompt.material) - len(material))


def _tokens(text: str) -> int:
    """Rounded up, with the blank line that follows it."""
    return len(text.encode(errors="replace")) // _BYTES_PER_TOKEN + 2 if text else 0


def _shortened(text: str, tokens: int) -> str:
    return text.encode(errors="replace")[: max(tokens - 2, 0) * _BYTES_PER_TOKEN].decode(errors="ignore")


def _encodable(text: str) -> str:
    """An argument that is not UTF-8 arrives with lone surrogates."""
    return text.encode(errors="replace").decode()
