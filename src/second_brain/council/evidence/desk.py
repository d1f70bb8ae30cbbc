"""Where a council's questions, its opening evidence and its members' searches are answered."""

from collections.abc import Callable, Sequence
from typing import Any

from second_brain.contracts import RetrievalRequest, Source
from second_brain.contracts.council import ConversationSession
from second_brain.council.engine import participants
from second_brain.council.evidence.packing import Pack
from second_brain.council.evidence.survey import LONGEST_QUERY, Matter, Survey, survey_of
from second_brain.council.evidence.tallies import open_tasks, totals
from second_brain.council.evidence.weighing import Fact, weighed
from second_brain.council.rows import rows_of
from second_brain.encoders.embedder import ENGLISH_EMBEDDER
from second_brain.index.embedders import EmbedderChoice
from second_brain.language.sentences import sentence_spans
from second_brain.language.terms import ENGLISH, terms
from second_brain.querying.note_tables import NoteTables
from second_brain.recall.citation import sources_of
from second_brain.recall.confidence.model import sigmoid
from second_brain.recall.orchestrator import RecallOrchestrator
from second_brain.recall.reading.units import units_of

_SURE_ENOUGH_TO_ASSUME = 0.7
_CHARACTERS = {"brief": 3000, "normal": 5300, "deep": 9000}
_FOR_EACH_PERSONA = 130
_READ_FIRST = 4
# The notes touch a request when any search for it finds a passage this much like it, or with this share of its words.
_ALIKE = 0.25
_SHARED_WORDS = 0.5
_FOR_TASKS = 300
_MOST_WEIGHED = 120
# Room is left empty rather than filled with facts that have less than this share of the best one's chance.
_FAR_BEHIND = 0.01
# Added to each fact's length, so that fragments do not crowd out sentences.
_EVEN_COST = 60
_A_SEARCH = 900
_PASSAGES_OF_A_SEARCH = 5
_SHORT_PASSAGE = 320


class Evidence:
    def __init__(
        self,
        recall: RecallOrchestrator,
        is_visible: Callable[[str], bool],
        tables: NoteTables,
        embedders: EmbedderChoice,
    ) -> None:
        self.tables = tables
        self._recall = recall
        self._is_visible = is_visible
        self._embedders = embedders

    def look_up(self, query: str) -> tuple[str, Source] | None:
        """In fast mode, since the person is waiting for the first question."""
        response = self._recall.run(
            RetrievalRequest(query=query[:LONGEST_QUERY], mode="fast", threshold=_SURE_ENOUGH_TO_ASSUME)
        )
        packet = response.context_packet
        if response.next_action.action != "proceed" or not packet.findings.excerpts:
            return None
        # A candidate does not tell whether its date is only the day that its file last changed.
        return packet.findings.excerpts[0].text, sources_of(packet.candidates)[0].model_copy(update={"date": None})

    def gather(self, session: ConversationSession) -> dict[str, Any]:
        """An evidence turn's data: what all read, and a fact for each persona from its own remit."""
        told = [answer.text for answer in reversed(session.answers)]
        told += [session.context[start:end] for start, end in reversed(list(sentence_spans(session.context)))]
        survey = survey_of(Matter(session.request, session.options, told), self._recall._hits)
        seated = participants(session)
        # The weights are for one model's vectors, and that one runs here, so no note leaves the machine.
        embedder = self._embedders.for_language(ENGLISH) if survey.result.embedder == ENGLISH_EMBEDDER else None
        facts = weighed(survey, embedder) if _touches_the_notes(survey) else []
        facts = [fact for fact in facts if fact.chance >= _FAR_BEHIND * facts[0].chance]
        sources = [assumption.source for assumption in session.assumptions if assumption.source]
        sources = list({source.id: source for source in sources}.values())
        room = _CHARACTERS[session.depth] - _FOR_EACH_PERSONA * len(seated)
        sources[:0] = self._shared(survey, facts, room, sources)
        common, evidence = list(range(1, len(sources) + 1)), {}
        for persona in seated:
            remit, pack, sent = set(terms(persona.remit)), Pack(0), {(s.path, s.heading) for s in sources}
            unsent = [fact for fact in facts if (fact.unit.hit.path, fact.unit.hit.heading) not in sent]
            lens = sorted(unsent, key=lambda fact: -fact.chance * (1 + len(remit.intersection(fact.unit.terms))))
            own = next((fact for fact in lens if 0 < pack.cost(fact.unit) <= 2 * _FOR_EACH_PERSONA), None)
            sources += pack.sources() if own and pack.take(own.unit, own.chance) else []
            # A small context drops passages from the end, and a persona's own is what sets it apart.
            evidence[persona.name] = [*common[:_READ_FIRST], *[len(sources)] * bool(own), *common[_READ_FIRST:]]
        return {"sources": [source.model_dump(mode="json") for source in sources], "evidence": evidence}

    def search(self, text: str, known: Sequence[Source]) -> list[Source]:
        """What was worked out, if that answers it, and the best few blocks that are not among `known`."""
        request = RetrievalRequest(query=text[:LONGEST_QUERY])
        report, pack = self._recall._report(request), Pack(_A_SEARCH, known)
        if (computation := report.findings.computation) and report.confidence >= request.threshold:
            return [self.query(computation.sql)]
        asked = {form for term in report.result.terms for form in term.forms}
        if report.key:
            pack.take(report.key, 1)
        for entry in report.ranked[:_PASSAGES_OF_A_SEARCH]:
            hit, units = entry.hit, [u for u in units_of(entry.hit) if not u.only_points and u.piece.kind != "header"]
            if hit.keyword or (hit.similarity or 0) >= _ALIKE:
                units.sort(key=lambda unit: -len(asked.intersection(unit.terms)))
                for unit in units if len(hit.text) <= _SHORT_PASSAGE else units[:2]:
                    pack.take(unit, sigmoid(entry.score))
        return pack.sources()

    def query(self, sql: str) -> Source:
        """A SELECT's rows. Raises InvalidInputError for SQL that is wrong, refused or over a limit."""
        return rows_of(self.tables, sql)

    def may_show(self, session: ConversationSession) -> bool:
        """Whether every note that the session quotes is within this caller's sight."""
        return all(map(self._is_visible, session.quoted_paths()))

    def _shared(self, survey: Survey, facts: Sequence[Fact], room: int, known: Sequence[Source]) -> list[Source]:
        subject = " ".join([survey.matter.request, *survey.matter.options])
        with self.tables.opened() as snapshot:
            worked_out = totals(snapshot, subject)
        pack = Pack(room - sum(len(source.text) for source in [*known, *worked_out]) - _FOR_TASKS, known)
        fill(pack, facts)
        main = {fact.unit.hit.path for fact in facts[:_READ_FIRST]}
        with self.tables.opened() as snapshot:
            tasks = open_tasks(snapshot, subject, pack.sources(), main) if facts else []
        pack.room += _FOR_TASKS - sum(len(source.text) for source in tasks)
        fill(pack, facts)
        return [*pack.sources(), *worked_out, *tasks]


def fill(pack: Pack, facts: Sequence[Fact]) -> None:
    """Each step takes the fact that is likeliest for its length. A section's second fact needs no label."""
    left = list(facts[:_MOST_WEIGHED])
    while costs := {fact: cost for fact in left if 0 < (cost := pack.cost(fact.unit)) <= pack.room}:
        best = max(costs, key=lambda fact: fact.chance / (costs[fact] + _EVEN_COST))
        pack.take(best.unit, best.chance)
        left = [fact for fact in costs if fact is not best]


def _touches_the_notes(survey: Survey) -> bool:
    hits = survey.best("request", "option", "phrase", "told")
    return any(hit.keyword >= _SHARED_WORDS or (hit.similarity or 0) >= _ALIKE for hit in hits)
