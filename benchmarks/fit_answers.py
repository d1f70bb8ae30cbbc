"""Fit which words are shown and the confidence in them, and check both with each kind of set left out.

    python benchmarks/fit_answers.py {wiki,dialog,searches,reworded,lang-de,lang-zh}.json [--write]

The model-labelled JSON sets in benchmarks/sets are always used. Give only sets whose licence allows fitting.
"""

import argparse
import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from fit_confidence import Case, fit_confidence
from fit_picker import Choice, fit_pickers
from shortlists import Example, as_ranked_by, examples_of
from workbench import MODELS, OWN_SETS, after_another_subject, load_set

from second_brain.contracts import Findings, RetrievalRequest
from second_brain.evaluation.judging import is_shown, needed
from second_brain.orchestration.wording import answer_text
from second_brain.recall.confidence.signals import gather_signals, question_state, reader_signals
from second_brain.recall.fitted import WEIGHTS_FILE, Profile, Weights
from second_brain.recall.reading.answer import Answer, read_answer, read_span
from second_brain.recall.reading.findings import findings_of, unmentioned
from second_brain.recall.reading.picker import pick
from second_brain.recall.reading.quoting import Economy
from second_brain.recall.settings import RELEVANT, RELEVANT_THOUGH_UNMENTIONED

# A large set gives the questions between these places of its fixed sample. The first are left for scoring it.
SCORED, MOST = 300, 900
# The multilingual reranker learns from English notes too, but is slow: so many questions of each of these.
FOR_MULTILINGUAL = dict.fromkeys(["family", "snippets", "zettel", "office", "workshop"], 110) | {"diary": 80}
# One in so many is also asked in mid-conversation. Without those, the last answer's note looks right for any question.
AFTER_ANOTHER = 4
KINDS = {
    "how-to": "howto snippets sysadmin",
    "study": "zettel lectures",
    "home": "family workshop",
    "diaries": "household tiny diary",
    "chats": "chats-1 chats-2",
}


def kind_of(example: Example) -> str:
    """Sets that are much alike are left out together."""
    return next((kind for kind, names in KINDS.items() if example.set_name in names.split()), example.set_name)


@dataclass
class Reply:
    example: Example
    answer: Answer
    right: bool


def reply_to(choice: Choice, picker: Weights) -> Reply:
    shortlist, question = choice.example.shortlist, choice.example.question
    answer = read_answer(shortlist.ranked, pick(choice.candidates, picker), shortlist.match, Economy())
    findings = Findings(kind=shortlist.match.question.kind)
    findings = findings_of(findings, RetrievalRequest(query=question.query), shortlist, answer, None)
    if needed(question):
        right = is_shown(question, answer_text(findings, findings.excerpts))
    else:
        right = answer.quotes[0].key.hit.note.endswith(tuple(evidence.note for evidence in question.evidence))
    return Reply(choice.example, answer, right and question.expect == "answer")


def case_of(reply: Reply, *, read: bool = False) -> Case:
    shortlist, answer = reply.example.shortlist, reply.answer
    signals = gather_signals(shortlist, answer)
    if read:
        signals |= reader_signals(read_span(answer, shortlist.match, MODELS.reader)[1])
    floor = RELEVANT_THOUGH_UNMENTIONED if unmentioned(shortlist.match) else RELEVANT
    answerable = reply.example.question.expect == "answer"
    return Case(kind_of(reply.example), signals, question_state(shortlist, answer), floor, answerable, reply.right)


def fit_picker(examples: list[Example], profile: Profile) -> tuple[Weights, list[Reply]]:
    """With each example's reply, by a picker that never saw its kind of set."""
    choices = [Choice.of(as_ranked_by(example, profile)) for example in examples]
    pickers = fit_pickers(choices, [kind_of(example) for example in examples])
    return pickers[None], [reply_to(choice, pickers[kind_of(choice.example)]) for choice in choices]


def fit_profile(profile: Profile, picker: Weights, replies: list[Reply]) -> dict[str, Weights]:
    models = {"picker": picker, "confidence": fit_confidence(profile, [case_of(reply) for reply in replies])}
    if profile == "english":
        models["read"] = fit_confidence("english, with the reader", [case_of(reply, read=True) for reply in replies])
    return models


def gather(files: list[Path]) -> dict[Profile, list[Example]]:
    english, foreign, translated = [], [], []
    for question_set in map(load_set, files):
        questions = question_set.sample(MOST)
        questions = questions[SCORED:] if len(questions) >= 2 * SCORED else questions
        later = after_another_subject(questions)
        if question_set.name.startswith("lang-"):
            foreign += examples_of(question_set, questions, multilingual=True)
        else:
            english += examples_of(question_set, questions + later[::AFTER_ANOTHER])
        if most := FOR_MULTILINGUAL.get(question_set.name):
            translated += examples_of(
                question_set, questions[:most] + later[: most // AFTER_ANOTHER], multilingual=True
            )
    # The profiles without states have few weights, and need fewer questions.
    few = english[::2]
    plain = few + foreign[::2]
    return {
        "english": english,
        "multilingual": foreign + translated,
        "reranked": few,
        "vectors": plain,
        "keywords": plain,
    }


def write(files: list[Path], profiles: dict[Profile, dict[str, Weights]]) -> None:
    def as_data(weights: Weights) -> dict[str, object]:
        named = {name: round(value, 3) for name, value in weights.named.items() if round(value, 3)}
        return {"named": named} | (
            {} if weights.states is None else {"states": np.round(weights.states.astype(float), 4).tolist()}
        )

    data = {profile: {name: as_data(model) for name, model in models.items()} for profile, models in profiles.items()}
    text = json.dumps({"fitted_on": [file.stem for file in files], "profiles": data}, indent=1)
    WEIGHTS_FILE.write_text(re.sub(r"(?<=\d,)\s+(?=-?\d)", " ", text) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    files = [*OWN_SETS, *arguments.sets]
    profiles = {name: fit_profile(name, *fit_picker(examples, name)) for name, examples in gather(files).items()}
    if arguments.write:
        write(files, profiles)


if __name__ == "__main__":
    main()
