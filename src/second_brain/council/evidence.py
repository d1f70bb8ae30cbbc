"""What the notes have for a council: answers to its questions, and passages for each persona."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from pathlib import PurePath
from typing import Any

from second_brain.contracts import FollowUp, RetrievalFilters, RetrievalRequest, RetrievalResponse, Source
from second_brain.contracts.council import ConversationSession
from second_brain.council.engine import participants
from second_brain.council.rows import rows_of
from second_brain.language.markup import LINK, WIKILINK, one_line
from second_brain.language.terms import words
from second_brain.notes.links import find_links, link_name
from second_brain.querying.note_tables import NoteTables
from second_brain.recall.citation import sources_of

_SURE_ENOUGH_TO_ASSUME = 0.7
_POOL = 40
_LONGEST_QUERY = 1000
# Set by reading what was recalled for decisions on examples/notes.
_ON_THE_SUBJECT = 0.25
_ALIKE = 0.32
_IN_THE_REMIT = 0.27
_MAIN_NOTES = 2
_LINKS_FOLLOWED = 6
_LEADS = 3
_SHORTEST_LEAD = 15
_OWN = 3
_READ_FIRST = 4
_A_SEARCH = 900
# Of each main note, and again for each persona's own passages.
_CHARACTERS = {"brief": 600, "normal": 1200, "deep": 2400}


class Evidence:
    def __init__(
        self,
        recall: Callable[[RetrievalRequest], RetrievalResponse],
        is_visible: Callable[[str], bool],
        tables: NoteTables,
    ) -> None:
        self.tables = tables
        self._recall = recall
        self._is_visible = is_visible

    def look_up(self, query: str) -> tuple[str, Source] | None:
        """In fast mode, since the person is waiting for the first question."""
        response = self._recall(
            RetrievalRequest(query=query[:_LONGEST_QUERY], mode="fast", threshold=_SURE_ENOUGH_TO_ASSUME)
        )
        packet = response.context_packet
        if response.next_action.action != "proceed" or not packet.findings.excerpts:
            return None
        return packet.findings.excerpts[0].text, sources_of(packet.candidates)[0]

    def gather(self, session: ConversationSession) -> dict[str, Any]:
        """An evidence turn's data.

        A decision's reasons and sequels seldom share the request's words. So all read the main notes and what is linked
        with them, and then each takes what best fits its remit from those notes and others like them.
        """
        request, room = session.request, _CHARACTERS[session.depth]
        told = " ".join([*(answer.text for answer in session.answers), session.context])
        pool = [source for source in self._search(request, told) if source.score >= _ON_THE_SUBJECT]
        main = list(dict.fromkeys(source.path for source in pool if source.path))[:_MAIN_NOTES]
        shared = [s for path in main for s in sorted(_fitted(self._search(request, told, path), room), key=_line)]
        leading = [source for source in pool if source.path in main]
        linked = self._linked(request, main, leading)
        shared += _fitted(linked, 2 * room)
        leads = [one_line(source.text) for source in leading if len(words(source.text)) >= _SHORTEST_LEAD][:_LEADS]
        alike = [s for lead in leads for s in self._search(lead) if s.path not in main and s.score >= _ALIKE]
        around = [*pool, *linked, *sorted(alike, key=lambda source: -source.score)]
        notes = {source.path or source.id for source in around}
        sources = {source.id: source for source in [*shared, *(a.source for a in session.assumptions if a.source)]}
        common, evidence = list(sources), {}
        for persona in participants(session):
            lens = self._search(persona.remit, " ".join([request, *leads[:1]])) if pool else []
            lens = [s for s in lens if s.id not in common and ((s.path or s.id) in notes or s.score >= _IN_THE_REMIT)]
            # Beyond its best passage, each takes what nobody has yet, so that the council as a whole sees more.
            own = _fitted([*lens[:1], *(source for source in lens[:_OWN] + around if source.id not in sources)], room)
            sources |= {source.id: source for source in own}
            # A small context drops passages from the end, and a persona's own are what set it apart.
            order = [*common[:_READ_FIRST], *(source.id for source in own), *common[_READ_FIRST:]]
            evidence[persona.name] = [list(sources).index(key) + 1 for key in order]
        return {"sources": [source.model_dump(mode="json") for source in sources.values()], "evidence": evidence}

    def search(self, text: str, known: Sequence[Source]) -> list[Source]:
        """The best few passages that are not among `known`."""
        seen = {source.id for source in known}
        return _fitted((s for s in self._search(text) if s.id not in seen and s.score >= _ON_THE_SUBJECT), _A_SEARCH)

    def query(self, sql: str) -> Source:
        """A SELECT's rows. Raises InvalidInputError for SQL that is wrong, refused or over a limit."""
        return rows_of(self.tables, sql)

    def may_show(self, session: ConversationSession) -> bool:
        """Whether every note that the session quotes is within this caller's sight."""
        return all(map(self._is_visible, session.quoted_paths()))

    def _linked(self, request: str, paths: Sequence[str], passages: Sequence[Source]) -> list[Source]:
        """From notes that these passages link to or that link to these notes, the newest first."""
        names = [_name(path) for path in paths]
        ends = [source for name in names for source in self._search(name) if name in _targets([source])]
        for target in [target for target in _targets(passages) if target not in names][:_LINKS_FOLLOWED]:
            ends += [source for source in self._search(target) if _name(source.path or "") == target][:1]
        ends = sorted((s for s in ends if s.path not in paths), key=lambda s: s.date or date.min, reverse=True)
        return [s for end in ends[:_LINKS_FOLLOWED] for s in [*self._search(request, "", end.path)[:2], end]]

    def _search(self, query: str, context: str = "", path: str | None = None) -> list[Source]:
        asked = RetrievalRequest(
            query=query[:_LONGEST_QUERY],
            mode="fast",
            top_k=_POOL,
            threshold=0,
            filters=RetrievalFilters(folder=path) if path else None,
            follow_up=FollowUp(context=context[:_LONGEST_QUERY].strip(), asked_back=True),
        )
        return list(filter(_says_something, sources_of(self._recall(asked).context_packet.candidates)))


def _says_something(source: Source) -> bool:
    """An index links to everything, and is evidence of nothing."""
    return len(words(WIKILINK.sub("", LINK.sub("", source.text)))) > len(find_links(source.text))


def _fitted(ranked: Iterable[Source], room: int) -> list[Source]:
    """The best that fit, and the first however long it is."""
    kept: dict[str, Source] = {}
    for source in ranked:
        if source.id not in kept and (not kept or len(source.text) <= room):
            kept[source.id] = source
            room -= len(source.text)
    return list(kept.values())


def _line(source: Source) -> int:
    return (source.location and source.location.line) or 0


def _name(path: str) -> str:
    return link_name(PurePath(path).name)


def _targets(passages: Iterable[Source]) -> list[str]:
    return list(dict.fromkeys(link.target for source in passages for link in find_links(source.text)))
