"""Has the right reranker settle the top of the ranking, or says why none did."""

from collections.abc import Sequence
from dataclasses import dataclass

from second_brain.contracts import RetrievalRequest, TraceStage
from second_brain.encoders.reranker import ENGLISH_RERANKER, MULTILINGUAL_RERANKER, Texts, Verdict
from second_brain.encoders.service import RerankService
from second_brain.encoders.voyage import MOST_PASSAGES, VoyageRerankService
from second_brain.errors import ModelUnavailableError
from second_brain.language.terms import ENGLISH, plain_letters, with_humps_apart
from second_brain.providers.protocol import Hit, SearchResult
from second_brain.recall.fitted import Profile
from second_brain.recall.ranking import Ranked, fuse, keep_order, narrowed, prefer_whole_sentences, rerank
from second_brain.recall.reading.match import Match
from second_brain.recall.settings import THOROUGH, WIDE, Cascade, Ranking
from second_brain.recall.timing import timed

_PROFILES: dict[str, Profile] = {ENGLISH_RERANKER: "english", MULTILINGUAL_RERANKER: "multilingual"}
_LEANS = 0.2
_LONG_TABLE = 50


@dataclass
class Shortlist:
    result: SearchResult
    match: Match
    ranked: list[Ranked]
    reranker: str | None = None

    @property
    def language(self) -> str:
        """That of the best passage, which may differ from its collection's."""
        return (self.result.language == ENGLISH and self.ranked[0].hit.language) or self.result.language

    @property
    def profile(self) -> Profile:
        if self.reranker:
            return _PROFILES.get(self.reranker, "reranked")
        return "vectors" if self.result.embedder else "keywords"


class Ranker:
    def __init__(self, models: RerankService) -> None:
        self._models = models
        self.weights = Ranking()

    def rank(
        self, request: RetrievalRequest, match: Match, result: SearchResult, stages: list[TraceStage]
    ) -> Shortlist:
        with timed(stages, "fuse", len(result.hits)) as stage:
            ranked = fuse(result.hits, match, self.weights, result.embedder)
            shortlist = Shortlist(
                result, match, narrowed(ranked, request.follow_up, match) if request.follow_up else ranked
            )
            stage.candidates_after = len(shortlist.ranked)
        if result.ranked:
            keep_order(shortlist.ranked, result.hits)
        elif shortlist.ranked and request.mode != "fast" and result.embedder:
            if isinstance(self._models, VoyageRerankService):
                self._rerank_remotely(shortlist, self._models, stages)
            if not shortlist.reranker:
                self._rerank(shortlist, THOROUGH if request.mode == "accurate" else _cascade(shortlist), stages)
        if not (result.ranked or shortlist.reranker):
            prefer_whole_sentences(shortlist.ranked, match, self.weights)
        return shortlist

    def _rerank_remotely(self, shortlist: Shortlist, voyage: VoyageRerankService, stages: list[TraceStage]) -> None:
        def score(hits: list[Hit]) -> list[float]:
            # All or none: two rerankers' scores cannot be compared.
            if any(hit.path and not hit.public for hit in hits):
                raise ModelUnavailableError("a private note is among the passages")
            return voyage.score(shortlist.result.text, [hit.model_text for hit in hits])

        with timed(stages, "voyage", len(shortlist.ranked)) as stage:
            try:
                one_request = Cascade(first_round=MOST_PASSAGES, most=MOST_PASSAGES)
                stage.candidates_after = rerank(shortlist.ranked, score, self.weights, one_request)
                shortlist.reranker = voyage.name
            except ModelUnavailableError as error:
                shortlist.result.notices.append(f"Voyage was not used, because {error}.")

    def _rerank(self, shortlist: Shortlist, cascade: Cascade, stages: list[TraceStage]) -> None:
        match, reranker = shortlist.match, self._models.reranker_for(shortlist.language)
        if reranker is None:
            return

        def spelt(parts: Texts) -> Texts:
            # The English model drops accents by itself, but takes Jørgen and Jorgen for two people.
            return tuple(map(plain_letters, parts)) if reranker.name == ENGLISH_RERANKER else parts

        def judge(hits: list[Hit]) -> Sequence[Verdict]:
            return reranker.judge(spelt(match.question.parts), [spelt(parts_of(hit, match)) for hit in hits])

        with timed(stages, "rerank", len(shortlist.ranked)) as stage:
            try:
                stage.candidates_after = rerank(shortlist.ranked, judge, self.weights, cascade)
                shortlist.reranker = reranker.name
            except ModelUnavailableError as error:
                shortlist.result.notices.append(f"The passages were not reranked, because {error}.")


def _cascade(shortlist: Shortlist) -> Cascade:
    match, hits = shortlist.match, [entry.hit for entry in shortlist.ranked[: Cascade().most]]
    # The passages of a long table are all alike to the reranker, and its rows are the parser's to pick.
    if all(hit.kind == "table" and hit.note_passages > _LONG_TABLE for hit in hits):
        return Cascade(most=2)
    wide = match.speakers or match.question.leaning > _LEANS or shortlist.result.embedded_fraction < 1
    return WIDE if wide else Cascade()


def parts_of(hit: Hit, match: Match) -> Texts:
    parts = f"{hit.label}. {hit.context}", *(unit.model_text for unit in match.units(hit))
    return with_humps_apart(parts, match.forms)
