"""Each labelled question's ranked passages, gathered once, so that fitting needs neither the index nor the models."""

import pickle
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

from workbench import MODELS, WORK_FOLDER, planner_for

from second_brain.contracts import RetrievalRequest, TraceStage
from second_brain.encoders.service import RerankService
from second_brain.evaluation.asking import ask
from second_brain.evaluation.question_set import LabelledQuestion, QuestionSet
from second_brain.providers.protocol import Hit, SearchResult
from second_brain.recall.fitted import Profile
from second_brain.recall.ranking import Ranked, fuse, prefer_whole_sentences
from second_brain.recall.reading.match import Match
from second_brain.recall.reranking import Ranker, Shortlist
from second_brain.recall.settings import Ranking

_KEPT = 12


@dataclass
class Example:
    set_name: str
    question: LabelledQuestion
    shortlist: Shortlist


class _RankedError(Exception):
    """Ends a question once its passages are ranked."""


class _Recorder(Ranker):
    shortlist: Shortlist | None = None

    def rank(
        self, request: RetrievalRequest, match: Match, result: SearchResult, stages: list[TraceStage]
    ) -> Shortlist:
        self.shortlist = super().rank(request, match, result, stages)
        raise _RankedError


def examples_of(
    question_set: QuestionSet, questions: list[LabelledQuestion], multilingual: bool = False
) -> list[Example]:
    """With `multilingual`, English notes too are reranked by that model. Delete the file after changing the search."""
    file = WORK_FOLDER / f"{question_set.name}-{len(questions)}{'-multilingual' * multilingual}.shortlists"
    if not file.exists():
        models = RerankService(MODELS.multilingual, None) if multilingual else MODELS
        file.write_bytes(pickle.dumps(gather_examples(question_set, questions, models)))
    examples: list[Example] = pickle.loads(file.read_bytes())
    for shortlist in (example.shortlist for example in examples):
        shortlist.match = Match(shortlist.match.question, shortlist.result)
    return examples


def gather_examples(
    question_set: QuestionSet, questions: list[LabelledQuestion], models: RerankService
) -> list[Example]:
    planner, recorder = planner_for(question_set), _Recorder(models)
    planner.recall._assessor.ranker = recorder
    examples, sections = [], dict[tuple[str, str, int], list[Hit]]()
    for question in questions:
        recorder.shortlist = None
        with suppress(_RankedError):
            ask(planner, question, "conversation", question_set.now)
        if (shortlist := recorder.shortlist) and shortlist.ranked:
            by_keyword = sorted(shortlist.ranked, key=lambda entry: -entry.hit.keyword)[: _KEPT // 2]
            shortlist.ranked = list(dict.fromkeys(shortlist.ranked[:_KEPT] + by_keyword))
            shortlist.result.hits = [entry.hit for entry in shortlist.ranked]
            for hit in shortlist.result.hits:
                place = (hit.note, hit.heading, hit.position // 20)
                hit.section = partial(list, sections.get(place) or sections.setdefault(place, hit.section()))
            shortlist.match = Match(shortlist.match.question, shortlist.result)
            examples.append(Example(question_set.name, question, shortlist))
    return examples


def as_ranked_by(example: Example, profile: Profile) -> Example:
    """The example as it would be with fewer models."""
    shortlist = copy(example.shortlist)
    if profile == "vectors":
        ranked = [
            Ranked(entry.hit, entry.fused, entry.fused, on_subject=entry.on_subject) for entry in shortlist.ranked
        ]
        shortlist.ranked = sorted(ranked, key=lambda entry: -entry.score)
    elif profile == "keywords":
        hits = [replace(hit, similarity=None, context_similarity=0) for hit in shortlist.result.hits]
        shortlist.match = Match(shortlist.match.question, shortlist.result)
        shortlist.ranked = fuse(hits, shortlist.match, Ranking(), None)
    if profile in ("vectors", "keywords"):
        prefer_whole_sentences(shortlist.ranked, shortlist.match, Ranking())
    elif profile == "reranked":
        shortlist.ranked = [replace(entry, verdict=None) for entry in shortlist.ranked]
    return replace(example, shortlist=shortlist)
