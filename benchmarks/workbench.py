"""Indexes question sets once and remembers every model call, so that tuning runs take seconds."""

import hashlib
import json
import pickle
import random
import re
import shutil
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from second_brain.config import Settings
from second_brain.contracts import ConversationTurn
from second_brain.deps import Parts
from second_brain.encoders.adapter import adapter_digest
from second_brain.encoders.embedder import Embedder
from second_brain.encoders.network import Floats
from second_brain.encoders.reader import ENGLISH_READER, Reader, Span
from second_brain.encoders.reranker import ENGLISH_RERANKER, MULTILINGUAL_RERANKER, Reranker, Texts, Verdict
from second_brain.encoders.service import RerankService
from second_brain.evaluation.question_set import LabelledQuestion, QuestionSet, read_question_set
from second_brain.index.scope import Scope
from second_brain.orchestration import Planner
from second_brain.recall import RecallOrchestrator
from second_brain.services import ConversationStore

WORK_FOLDER = Settings.load().model_cache.parent / "workbench"
OWN_SETS = sorted(Path(__file__).with_name("sets").glob("*.json"))


def load_set(path: Path) -> QuestionSet:
    """A set's file, or the folder of a vault whose questions are in benchmarks/sets under the same name."""
    if not path.is_dir():
        found = read_question_set(path)
        if found.folder and found.folder.name.endswith(".tar.gz"):
            archive, found.folder = found.folder, WORK_FOLDER / found.folder.name.removesuffix(".tar.gz")
            if not found.folder.exists():
                shutil.unpack_archive(archive, found.folder)
        return found
    questions = read_question_set(OWN_SETS[0].with_name(f"{path.name}.txt"))
    return questions.model_copy(update={"folder": path.resolve()})


def load_notes(path: Path) -> QuestionSet:
    """Of any file that has `notes`, with no questions."""
    return QuestionSet.model_construct(name=path.stem, notes=json.loads(path.read_text(encoding="utf-8"))["notes"])


def after_another_subject(questions: Sequence[LabelledQuestion]) -> list[LabelledQuestion]:
    """Those that stand alone, each asked after an exchange about some other note, as happens all through a chat."""
    alone = [question for question in questions if not question.history and question.expect != "clarify"]
    answered = [question for question in alone if question.evidence and question.evidence[0].quote]
    changed, chance = [], random.Random(0)
    for question in alone:
        notes = {evidence.note for evidence in question.evidence}
        if others := [other for other in answered if other.evidence[0].note not in notes]:
            before = chance.choice(others)
            said = {"user": before.query, "assistant": before.evidence[0].quote}
            history = [ConversationTurn(role=role, content=content) for role, content in said.items()]
            changed.append(question.model_copy(update={"history": history}))
    return changed


def kind_of(name: str) -> str:
    """`chats-1` and `chats-2` are one kind of set, and so are `lang-de` and `lang-zh`."""
    return re.sub(r"-\w+$", "", name)


class Memory:
    def __init__(self) -> None:
        WORK_FOLDER.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(
            WORK_FOLDER / "model-calls.db", timeout=60, isolation_level=None, check_same_thread=False
        )
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS m (k PRIMARY KEY, v) WITHOUT ROWID"
        )

    def results(self, calls: Sequence[tuple[str, ...]], work: Callable[[list[int]], list[Any]]) -> list[Any]:
        """`work` is given the places of the calls that were never made before."""
        keys = [hashlib.md5(repr(call).encode()).digest() for call in calls]
        rows = [self._db.execute("SELECT v FROM m WHERE k = ?", (key,)).fetchone() for key in keys]
        if new := [at for at, row in enumerate(rows) if row is None]:
            for at, result in zip(new, work(new), strict=True):
                rows[at] = (pickle.dumps(result),)
                self._db.execute("REPLACE INTO m VALUES (?, ?)", (keys[at], *rows[at]))
        return [pickle.loads(row[0]) for row in rows]


class RememberingReranker(Reranker):
    def judge(self, question: Texts, passages: Sequence[Texts]) -> list[Verdict]:
        judge = super().judge
        version = f"{self.name}{adapter_digest(self.name)}"
        calls = [(version, *question, "", *passage) for passage in passages]
        return MEMORY.results(calls, lambda new: judge(question, [passages[at] for at in new]))


class RememberingReader(Reader):
    def read(self, question: str, text: str) -> Span | None:
        read = super().read
        return MEMORY.results([("r", question, text)], lambda _: [read(question, text)])[0]


class RememberingEmbedder(Embedder):
    def embed_passages(self, texts: Sequence[str]) -> Floats:
        embed = super().embed_passages
        calls = [(self.name, text) for text in texts]
        return np.stack(MEMORY.results(calls, lambda new: list(embed([texts[at] for at in new]))))


MEMORY = Memory()
_CACHE = Settings.load().model_cache
MODELS = RerankService(
    RememberingReranker(ENGLISH_RERANKER, _CACHE),
    RememberingReader(ENGLISH_READER, _CACHE),
    RememberingReranker(MULTILINGUAL_RERANKER, _CACHE),
)


def parts_for(question_set: QuestionSet, **settings: Any) -> Parts:
    folder = question_set.folder
    if folder is None:
        digest = hashlib.md5(repr(question_set.notes).encode()).hexdigest()
        if not (folder := WORK_FOLDER / digest / "notes").exists():
            question_set.write_notes(folder)
    parts = Parts(Settings.load(WORK_FOLDER / "home", **settings), folder)
    parts.indexer.sync()
    return parts


def planner_for(question_set: QuestionSet, **settings: Any) -> Planner:
    memory = parts_for(question_set, **settings).memory_service(Scope())
    return Planner(RecallOrchestrator(memory, MODELS), ConversationStore())
