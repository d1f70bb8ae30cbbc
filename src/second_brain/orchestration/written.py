"""A reply in a chat model's words, for `ask --write`."""

from collections.abc import Callable

from second_brain.contracts import PlannerResponse, Source
from second_brain.errors import ChatModelError
from second_brain.language.terms import words
from second_brain.llm.chat_model import ChatModel
from second_brain.llm.composing import compose_answer
from second_brain.recall.citation import place_of

_SOURCES = 3


def written(reply: PlannerResponse, model: ChatModel, may_send: Callable[[str], bool]) -> PlannerResponse:
    """Only a reply that proceeds is rewritten. If that cannot be done, the quotation stands and says why.

    A computed reply stays too: a model would work it out again from a few passages.
    """
    if reply.action_taken != "proceed" or reply.computation:
        return reply
    blocks = {excerpt.candidate_id: excerpt.text for excerpt in reply.excerpts}
    sources = [_with_blocks(source, blocks.get(source.id, "")) for source in reply.sources[:_SOURCES]]
    try:
        if not all(may_send(source.path) for source in sources if source.path):
            raise ChatModelError("a source is private, and the model is remote.")
        text, numbers = compose_answer(model, reply.resolved_query, sources)
        if not numbers:
            raise ChatModelError("the model cited none of the sources.")
    except ChatModelError as error:
        return reply.model_copy(update={"response_text": f"{reply.response_text}\n\nQuoted, not written: {error}"})
    places = [f"[{number}] {place_of(sources[number - 1])}" for number in sorted(numbers)]
    shown = "\n".join([text, "", *places, f"Written by {model.name} from these sources."])
    return reply.model_copy(
        update={"response_text": shown, "answer": text, "candidates_used": len(numbers), "excerpts": []}
    )


def _with_blocks(source: Source, blocks: str) -> Source:
    """A passage may end in the middle of a list or of code, which its blocks have whole."""
    adds = set(words(blocks)) - set(words(source.text))
    return source.model_copy(update={"text": f"{blocks}\n\n{source.text}"}) if adds else source
