"""A council in the terminal: its questions one at a time, its exchanges as they arrive, then its answer."""

import re
from typing import Any

from second_brain.brain import Brain
from second_brain.cli.output import show, show_markdown, waiting, warn
from second_brain.cli.prompting import read_reply
from second_brain.contracts import ClarificationQuestion, CouncilResponse, Exchange
from second_brain.council.display import (
    answer_markdown,
    cycle_heading,
    earlier_markdown,
    exchange_markdown,
    seating_markdown,
)
from second_brain.errors import InvalidInputError

Move = dict[str, Any]
"""Keywords for `Brain.council`."""

_HINT = "Type an answer or an option's number. Or: skip, skip all, revisit, /restart, /quit"
_MOVES: dict[str, Move] = {
    "": {"skip": True},
    "skip": {"skip": True},
    "/skip": {"skip": True},
    "skip all": {"skip": "all"},
    "/skip all": {"skip": "all"},
    "/restart": {"restart": True},
}
_REVISIT = re.compile(r"/?revisit(?: +(\S+))?")


class Sitting:
    """Without `asks`, questions are skipped. When `silent`, nothing is shown or read."""

    def __init__(self, brain: Brain, session_id: str, *, asks: bool, silent: bool) -> None:
        self._brain = brain
        self._session_id = session_id
        self._asks = asks
        self._silent = silent
        self._has_shown_seats = False
        self._cycle_shown = 0

    def hold(self, first: Move) -> CouncilResponse:
        """Make the first move, and go on until the council is complete or the person leaves."""
        response = self._step(first)
        while question := response.question:
            if not self._asks:
                response = self._step({"skip": "all", "expected_sequence": response.sequence})
            elif self._silent or (following := self._ask(response, question)) is None:
                return response
            else:
                response = following
        if not self._silent:
            self._show_outcome(response)
        return response

    def _step(self, move: Move) -> CouncilResponse:
        if self._silent:
            return self._brain.council(session_id=self._session_id, **move)
        with waiting("The council is at work"):
            return self._brain.council(session_id=self._session_id, on_exchange=self._show_exchange, **move)

    def _ask(self, response: CouncilResponse, question: ClarificationQuestion) -> CouncilResponse | None:
        """None when the person leaves."""
        show_markdown(response.display_markdown)
        show((_HINT, "dim"))
        self._has_shown_seats = True
        while (line := read_reply(f"{question.text} {_HINT}")) is not None:
            if line.lower() in ("/quit", "/exit"):
                return None
            try:
                if move := self._move_for(line):
                    return self._step(move | {"expected_sequence": response.sequence})
            except InvalidInputError as error:
                warn(f"Error: {error}")
        warn("No reply came, so the remaining questions are skipped.")
        self._asks = False
        return response

    def _move_for(self, line: str) -> Move | None:
        words = " ".join(line.lower().split())
        if revisit := _REVISIT.fullmatch(words):
            if revisit[1]:
                return {"revisit": revisit[1]}
            self._list_settled_questions()
            return None
        if words not in _MOVES and re.fullmatch(r"/\w+", words):
            raise InvalidInputError(f"There is no command {words[:40]}. {_HINT}")
        return _MOVES.get(words, {"answer": line})

    def _list_settled_questions(self) -> None:
        session = self._brain.council_session(self._session_id)
        said = {a.question_id: f"(assumed) {a.text}" for a in session.assumptions}
        said |= {a.question_id: a.text for a in session.answers}
        for question in session.questions:
            if question.id in said:
                show((f"revisit {question.id}", "cyan"), f"  {question.text} {said[question.id]}")
        if not said:
            show("No question has been answered or skipped yet.")

    def _show_exchange(self, exchange: Exchange) -> None:
        exchanges = [exchange]
        if not self._cycle_shown:
            session = self._brain.council_session(self._session_id)
            if not self._has_shown_seats:
                show_markdown(seating_markdown(session))
            # A resumed debate is shown from its start.
            exchanges = session.discussion.exchanges if session.discussion else exchanges
        for spoken in exchanges:
            if spoken.cycle != self._cycle_shown:
                show_markdown(cycle_heading(spoken.cycle))
            self._cycle_shown = spoken.cycle
            show_markdown(exchange_markdown(spoken))

    def _show_outcome(self, response: CouncilResponse) -> None:
        if not self._cycle_shown:
            show_markdown(response.display_markdown)
        elif response.final_answer:
            session = self._brain.council_session(self._session_id)
            show_markdown(f"{answer_markdown(session, response.exchanges)}\n\n{earlier_markdown(session)}".strip())
