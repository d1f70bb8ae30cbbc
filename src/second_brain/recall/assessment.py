"""Takes one provider's hits to a report: rank them, read the best, and weigh what would be shown."""

from dataclasses import replace
from pathlib import Path

from second_brain.contracts import Findings, FollowUp, RetrievalRequest, TraceStage
from second_brain.encoders.embedder import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER
from second_brain.encoders.reader import ENGLISH_READER
from second_brain.encoders.service import RerankService
from second_brain.errors import ModelUnavailableError
from second_brain.language.terms import ENGLISH
from second_brain.providers.protocol import SearchResult
from second_brain.recall.confidence.model import Estimate, estimate
from second_brain.recall.confidence.signals import gather_signals, question_state, reader_signals
from second_brain.recall.fitted import shipped
from second_brain.recall.question import Question
from second_brain.recall.reading.answer import Answer, read_answer, read_span
from second_brain.recall.reading.findings import findings_of, objection_to, unmentioned
from second_brain.recall.reading.match import Match
from second_brain.recall.reading.picker import candidates_in, pick
from second_brain.recall.reading.quoting import Economy
from second_brain.recall.report import Report
from second_brain.recall.reranking import Ranker, Shortlist
from second_brain.recall.timing import timed

# The reader is costly, so in conversation it is asked only between these, where it could change the decision.
OPEN_FROM, OPEN_TO = 0.25, 0.75


class Assessor:
    def __init__(self, models: RerankService | None, calibration: Path | None) -> None:
        self._models = models or RerankService(None, None)
        self._calibration = calibration
        self.ranker = Ranker(self._models)

    def assess(
        self, request: RetrievalRequest, question: Question, result: SearchResult, stages: list[TraceStage]
    ) -> Report:
        if question.earlier and result.language != ENGLISH:
            # Only English turns can be told to stand alone.
            question = replace(question, leaning=max(question.leaning, FollowUp().leaning))
        match = Match(replace(question, text=result.text), result)
        shortlist = self.ranker.rank(request, match, result, stages)
        searched = request.query.replace(question.text, result.text)
        findings = Findings(kind=question.kind, searched=searched, missing_words=unmentioned(match))
        if not shortlist.ranked:
            return Report(result, findings)
        with timed(stages, "check", len(shortlist.ranked)):
            picking = pick(candidates_in(shortlist.ranked, match), shipped(shortlist.profile)["picker"])
            answer = read_answer(shortlist.ranked, picking, match, Economy())
        weighed = self._weigh(request, shortlist, answer, stages)
        objection = objection_to(request, shortlist, answer, weighed.probability)
        findings = findings_of(findings, request, shortlist, answer, objection)
        # Quoted passages come first, so that [1] is the first source.
        cited = [e.candidate_id for e in [*findings.rivals, *findings.excerpts, findings.superseded] if e]
        ranked = sorted(answer.ranked, key=lambda entry: [*cited, entry.hit.id].index(entry.hit.id))
        return Report(
            result, findings, ranked, weighed, objection, reranked=bool(shortlist.reranker), key=answer.quotes[0].key
        )

    def _weigh(
        self, request: RetrievalRequest, shortlist: Shortlist, answer: Answer, stages: list[TraceStage]
    ) -> Estimate:
        result, models = shortlist.result, shipped(shortlist.profile)
        setup = f"{request.mode} {result.embedder} {shortlist.reranker or ('provider' if result.ranked else None)}"
        # The weights were fitted with the default models on notes, and a memory has no file.
        as_fitted = (
            result.embedder == (ENGLISH_EMBEDDER if result.language == ENGLISH else MULTILINGUAL_EMBEDDER)
            and shortlist.profile != "reranked"
            and answer.quotes[0].key.hit.path is not None
        )
        signals, states = gather_signals(shortlist, answer), question_state(shortlist, answer)
        first = estimate(models["confidence"], signals, states, setup, as_fitted, self._calibration)
        reader = self._models.reader_for(shortlist.language) if shortlist.reranker else None
        is_open = "read" in models and OPEN_FROM <= first.probability <= OPEN_TO
        if reader is None or not (is_open or request.mode == "accurate"):
            return first
        try:
            with timed(stages, "read", 1):
                answer.span, margin = read_span(answer, shortlist.match, reader)
        except ModelUnavailableError as error:
            result.notices += [f"No exact answer was picked out, because {error}."] * (request.mode == "accurate")
            return first
        as_fitted = as_fitted and reader.name == ENGLISH_READER
        weights, signals = models.get("read", models["confidence"]), signals | reader_signals(margin)
        return estimate(weights, signals, states, setup, as_fitted, self._calibration)
