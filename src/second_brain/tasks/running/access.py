"""What plans and runs may reach, and who may see a run."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path

from second_brain.contracts import CouncilResponse, NotePage, PlannerResponse, QueryResult, SavedNote, Source
from second_brain.contracts.tables import Cell
from second_brain.index.scope import Scope
from second_brain.llm.chat_model import ChatModel
from second_brain.tasks.running.record import Run


@dataclass(frozen=True)
class Access:
    """The rest of Second Brain, as one caller has it. What reads notes takes the scope to read them in."""

    scope: Scope
    model: Callable[[], ChatModel | None]
    for_models: Callable[[Scope], Scope]
    """Takes private notes out of a scope if any model that a run could call is remote."""
    visibility: Callable[[Scope], Callable[[str], bool]]
    hidden: Callable[[Scope], set[str]]
    """The indexed notes that are out of a scope's sight."""
    search: Callable[[Scope, str], list[Source]]
    research: Callable[[Scope, str], PlannerResponse]
    query: Callable[[Scope, str], QueryResult]
    notes_behind: Callable[[Scope, str], list[str]]
    """The notes in the tables that some SQL names. A result rests on them all, whichever it shows."""
    tables: Callable[[Scope, str, Container[str | None]], tuple[list[dict[str, Cell]], list[str]]]
    """Takes a goal and the notes found for it. Gives the tables that bear on it, and the notes behind their samples."""
    read_note: Callable[[Scope, str, str | None], NotePage]
    """Takes a path or name, and a heading. The page is the whole."""
    council: Callable[[Scope, str], CouncilResponse]
    remember: Callable[[str, str | None, bool], SavedNote]
    """Takes the text, the title and whether the note is private."""
    protected_folders: Callable[[], list[Path]]

    def may_show(self, run: Run, scope: Scope) -> bool:
        """A plan can quote a note without naming it, so a run that could see more than `scope` is hidden too."""
        return is_within(run.scope, scope) and self.sees_what_was_read(run, scope)

    def sees_what_was_read(self, run: Run, scope: Scope) -> bool:
        # A query may rest on every note, so the deletion of one of those hides nothing.
        is_queried_hidden = bool(run.queried) and not self.hidden(scope).isdisjoint(list(run.queried))
        return not is_queried_hidden and all(map(self.visibility(scope), list(run.cited)))


def is_within(inner: Scope, outer: Scope) -> bool:
    included = not outer.include or (bool(inner.include) and all(map(Scope(outer.include).allows, inner.include)))
    excluded = not any(map(Scope(exclude=inner.exclude).allows, outer.exclude))
    return included and excluded and (outer.private or not inner.private)
