"""Takes one provider's hits to a ranking, an answer and a probability."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial

from second_brain.contracts import FollowUp, RetrievalRequest, TraceStage
from second_brain.contracts.context_packet import option_label
from second_brain.encoders.embedder import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER
from second_brain.encoders.reader import ENGLISH_READER
from second_brain.encoders.reranker import ENGLISH_RERANKER
from second_brain.encoders.service import RerankService
from second_brain.encoders.voyage import MOST_PASSAGES, VoyageRerankService
from second_brain.errors import ModelUnavailableError
from second_brain.language.terms import ENGLISH, terms
from second_brain.providers.protocol import Hit, SearchResult
from second_brain.recall.confidence.model import ConfidenceModel, Estimate, Profile
from second_brain.recall.confidence.signals import Signals, gather_signals
from second_brain.recall.question import Question
from second_brain.recall.ranking import Ranked, arrange, fuse, in_period, keep_order, prefer_whole_sentences, rerank
from second_brain.recall.reading.answer import Answer, answer_by_reader, answer_by_words
from second_brain.recall.reading.people import Attribution, attribute, weigh_sides
from second_brain.recall.reading.statements import Reading
from second_brain.recall.settings import THOROUGH, WIDE, Cascade, Ranking

# In conversation, the reader is asked only between these, where its word could change the decision.
SETTLED_LOW = 0.12
SETTLED_HIGH = 0.9
_SURE_MARGIN = 2.0
_CLOSE_SECOND = 0.5
_ATTRIBUTED_PASSAGES = 5


@dataclass
class Assessment:
    result: SearchResult
    reading: Reading
    ranked: list[Ranked]
    asked: str
    """The question's text before its spelling was mended."""
    reranked: bool = False
    remote_reranker: str | None = None
    answer: Answer | None = None
    attribution: Attribution | None = None
    estimates: list[Estimate] = field(default_factory=list)
    """One for each step of the cascade; the last one stands."""
    setup: str = ""
    calibrated: bool = False

    @property
    def probability(self) -> float:
        return self.estimates[-1].probability if self.estimates else 0.0

    def is_from_another_time(self, hit: Hit) -> bool:
        """A year long before the first dated note belongs to the subject, and says nothing of when."""
        period, span = self.reading.question.period, self.result.dated_span
        if period is None or span is None or in_period(self.reading.question, hit) is not False:
            return False
        return period.relative or period.any_year or period.end >= span[0] - timedelta(365)


@contextmanager
def timed(stages: list[TraceStage], name: str, before: int) -> Iterator[TraceStage]:
    stage = TraceStage(name=name, candidates_before=before, candidates_after=before, milliseconds=0)
    started = time.perf_counter()
    try:
        yield stage
    finally:
        stage.milliseconds = round((time.perf_counter() - started) * 1000, 2)
        stages.append(stage)


class Assessor:
    def __init__(self, models: RerankService | None, confidence: ConfidenceModel) -> None:
        self._models = models or RerankService(None, None)
        self._confidence = confidence
        self.ranking = Ranking()
        self.settled = (SETTLED_LOW, SETTLED_HIGH)

    def assess(
        self, request: RetrievalRequest, question: Question, result: SearchResult, stages: list[TraceStage]
    ) -> Assessment:
        follow_up = request.follow_up or FollowUp()
        reading = Reading(replace(question, text=result.text), result)
        with timed(stages, "fuse", len(result.hits)) as stage:
            ranked = fuse(result.hits, reading, self.ranking, result.embedder)
            ranked = _narrowed(ranked, follow_up)
            stage.candidates_after = len(ranked)
        assessment = Assessment(result, reading, ranked, question.text)
        if not ranked:
            return assessment
        if result.ranked:
            keep_order(ranked, result.hits)
        else:
            self._rank(assessment, request.mode, follow_up, stages)
        with timed(stages, "check", min(len(ranked), 3)):
            assessment.answer = answer_by_words(ranked[:3], reading)
            assessment.attribution = attribute([entry.hit for entry in ranked[:_ATTRIBUTED_PASSAGES]], reading)
            self._weigh_speakers(assessment)
            self._estimate(assessment, request, _profile(assessment))
        # The reader was trained on questions of fact, and says little about how-tos or bare keywords.
        readable = question.wants not in ("keywords", "method")
        unsettled = readable and self.settled[0] <= assessment.probability <= self.settled[1]
        if assessment.reranked and question.kind == "answer" and (request.mode == "accurate" or unsettled):
            self._read(assessment, request, stages)
        return assessment

    def _rank(self, assessment: Assessment, mode: str, follow_up: FollowUp, stages: list[TraceStage]) -> None:
        if mode != "fast" and assessment.result.embedder:
            if isinstance(self._models, VoyageRerankService):
                self._rerank_remotely(assessment, self._models, stages)
            if not assessment.reranked:
                wide = assessment.reading.people or follow_up.context
                self._rerank(assessment, THOROUGH if mode == "accurate" else WIDE if wide else Cascade(), stages)
        if not assessment.reranked:
            prefer_whole_sentences(assessment.ranked, assessment.reading, self.ranking)
        arrange(assessment.ranked, self.ranking)

    def _rerank_remotely(self, assessment: Assessment, voyage: VoyageRerankService, stages: list[TraceStage]) -> None:
        result = assessment.result

        def score(hits: list[Hit]) -> list[float]:
            # All or none: two rerankers' scores cannot be compared.
            if any(hit.path and not hit.public for hit in hits):
                raise ModelUnavailableError("a private note is among the passages")
            return voyage.score(result.text, [hit.model_text for hit in hits])

        with timed(stages, "voyage", len(assessment.ranked)) as stage:
            try:
                one_request = Cascade(first_round=MOST_PASSAGES, most=MOST_PASSAGES)
                stage.candidates_after = rerank(assessment.ranked, score, self.ranking, one_request)
                assessment.reranked, assessment.remote_reranker = True, voyage.name
            except ModelUnavailableError as error:
                if (notice := f"Voyage was not used, because {error}.") not in result.notices:
                    result.notices.append(notice)

    def _rerank(self, assessment: Assessment, cascade: Cascade, stages: list[TraceStage]) -> None:
        reranker, result = self._models.reranker_for(assessment.result.language), assessment.result
        if reranker is None:
            return

        def score(hits: list[Hit]) -> list[float]:
            return reranker.score(result.text, [hit.model_text for hit in hits])

        with timed(stages, "rerank", len(assessment.ranked)) as stage:
            try:
                stage.candidates_after = rerank(assessment.ranked, score, self.ranking, cascade)
                assessment.reranked = True
            except ModelUnavailableError as error:
                result.notices.append(f"The passages were not reranked, because {error}.")

    def _weigh_speakers(self, assessment: Assessment) -> None:
        found, reranker = assessment.attribution, self._models.reranker
        if found and found.in_transcript and assessment.reranked and reranker and not assessment.remote_reranker:
            hits = [entry.hit for entry in assessment.ranked[:3]]
            score = partial(reranker.score, assessment.result.text)
            assessment.attribution = weigh_sides(found, hits, assessment.reading, score)

    def _read(self, assessment: Assessment, request: RetrievalRequest, stages: list[TraceStage]) -> None:
        reader, thorough = self._models.reader_for(assessment.result.language), request.mode == "accurate"
        if reader is None or assessment.answer is None:
            return
        first = assessment.answer.statement.hit
        top = assessment.ranked[:3]
        close = [e.hit for e in top if e.hit is not first and (thorough or top[0].score - e.score < _CLOSE_SECOND)]
        hits = [first, *close[: 2 if thorough else 1]]
        answers: list[Answer] = []
        with timed(stages, "read", len(hits)) as stage:
            try:
                for hit in hits:
                    answers.append(answer_by_reader(hit, assessment.result.text, assessment.reading, reader))
                    if not thorough and (answers[-1].margin or 0) > 0:
                        break
            except ModelUnavailableError as error:
                if thorough:
                    assessment.result.notices.append(f"No exact answer was picked out, because {error}.")
                return
            stage.candidates_after = len(answers)
        # A later passage has to be clearly better to overturn the ranking.
        best = max(answers, key=lambda a: (a.margin or 0) + _SURE_MARGIN * (a is answers[0]))
        found = best.margin is not None and best.margin > 0
        assessment.answer = best if found else replace(assessment.answer, margin=best.margin)
        self._estimate(assessment, request, "read", reader.name)

    def _estimate(
        self, assessment: Assessment, request: RetrievalRequest, profile: Profile, reader: str = ENGLISH_READER
    ) -> None:
        assert assessment.answer is not None
        result, follow_up = assessment.result, request.follow_up
        signals: Signals = gather_signals(
            assessment.ranked,
            assessment.reading,
            assessment.answer,
            assessment.attribution,
            bool(follow_up and (follow_up.context or follow_up.chosen)),
        )
        reranker = self._models.reranker.name if assessment.reranked and self._models.reranker else None
        reranker = assessment.remote_reranker or ("provider" if result.ranked else reranker)
        assessment.setup = f"{request.mode} {result.embedder} {reranker}"
        estimate = self._confidence.estimate(profile, signals, assessment.setup)
        assessment.estimates.append(estimate)
        fitted_embedder = ENGLISH_EMBEDDER if result.language == ENGLISH else MULTILINGUAL_EMBEDDER
        as_fitted = result.embedder == fitted_embedder and reranker in (None, ENGLISH_RERANKER)
        # The weights were fitted on notes, and a memory has no file.
        as_fitted = as_fitted and assessment.answer.statement.hit.path is not None
        assessment.calibrated = estimate.recalibrated or (as_fitted and reader == ENGLISH_READER)


def _profile(assessment: Assessment) -> Profile:
    if assessment.result.embedder is None:
        return "keywords"
    if assessment.reranked:
        return "reranked"
    return "fast" if assessment.result.language == ENGLISH else "foreign"


def _narrowed(ranked: list[Ranked], follow_up: FollowUp) -> list[Ranked]:
    """Keep to the note that the person picked, or away from the one that they turned down."""
    if follow_up.chosen:
        picked = [e for e in ranked if option_label(e.hit.title, e.hit.heading) == follow_up.chosen]
        notes = {entry.hit.note for entry in picked}
        return picked + [e for e in ranked if e.hit.note in notes and e not in picked and not e.hit.dated] or ranked
    if follow_up.rejected and ranked:
        said = set(terms(follow_up.rejected.partition("[1]")[0]))
        wrong = max(ranked, key=lambda entry: len(said.intersection(entry.hit.terms))).hit.note
        return [entry for entry in ranked if entry.hit.note != wrong]
    return ranked
