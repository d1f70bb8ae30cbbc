"""Write what train_adapter.py learns from: each question with the passages that search finds for it, as tokens.

    python benchmarks/adapter_lessons.py lessons.jsonl benchmarks/sets/training/*.json wiki.json

No question that fit_answers.py uses is taken, so that confidence is fitted on what the adapter never saw.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fit_answers import MOST
from shortlists import Example, gather_examples
from workbench import MODELS, load_set

from second_brain.encoders.service import RerankService
from second_brain.evaluation.judging import holds, needed
from second_brain.language.terms import plain_letters
from second_brain.recall.reading.picker import candidates_in
from second_brain.recall.reranking import parts_of

PASSAGES = 3
LONGEST_QUESTION, LONGEST_PASSAGE = 100, 300


def passages_of(example: Example) -> Iterator[dict[str, Any]]:
    match, question = example.shortlist.match, example.question
    for entry in example.shortlist.ranked:
        cited = question.expect == "answer" and entry.hit.note.endswith(tuple(e.note for e in question.evidence))
        units = [
            {
                "part": 1 + match.units(entry.hit).index(candidate.unit),
                "features": [round(value, 3) for name, value in candidate.features.items() if name != "relevance"],
                "answers": cited and any(holds(candidate.unit.text, spellings) for spellings in needed(question)),
            }
            for candidate in candidates_in([entry], match)
        ]
        yield {"parts": tokens(parts_of(entry.hit, match), LONGEST_PASSAGE), "units": units}


def tokens(parts: tuple[str, ...], room: int) -> list[list[int]]:
    return MODELS.reranker.tokens(tuple(map(plain_letters, parts)), room)


def lesson_of(example: Example) -> dict[str, Any] | None:
    """None when search misses the answer."""
    passages = []
    for passage in passages_of(example):
        passages = [*passages[: PASSAGES - 1], passage]
        found = any(unit["answers"] for passage in passages for unit in passage["units"])
        if len(passages) == PASSAGES and (found or example.question.expect != "answer"):
            return {"question": tokens(example.shortlist.match.question.parts, LONGEST_QUESTION), "passages": passages}
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("lessons", type=Path)
    parser.add_argument("sets", nargs="+", type=Path)
    arguments = parser.parse_args()
    with arguments.lessons.open("w", encoding="utf-8") as file:
        for path in arguments.sets:
            question_set = load_set(path)
            questions = question_set.sample(None)[0 if path.parent.name == "training" else MOST :]
            lessons = list(
                filter(None, map(lesson_of, gather_examples(question_set, questions, RerankService(None, None))))
            )
            file.writelines(json.dumps(lesson) + "\n" for lesson in lessons)
            print(f"{path.stem}: {len(lessons)} of {len(questions)} questions", flush=True)


if __name__ == "__main__":
    main()
