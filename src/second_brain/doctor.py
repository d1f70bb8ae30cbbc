"""Checks a home from end to end, and says what to do about whatever is wrong."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing

from second_brain.config import Settings
from second_brain.contracts import Check, Checkup, IndexStatus
from second_brain.deps import Parts
from second_brain.errors import BrainError, ModelUnavailableError
from second_brain.language.terms import ENGLISH
from second_brain.recall.confidence import read_calibration
from second_brain.services.sqlite import DamagedDatabaseError

_LOW_DISK_MEGABYTES = 200
_SAVE_STATE = "Restore it from a backup, or move it aside to start again; your notes are not affected."


def check_up(home: str | os.PathLike[str] | None) -> Checkup:
    checks = [_keyword_search()]
    try:
        settings = Settings.load(home)
        with closing(Parts(settings)) as parts:
            for check in _home(parts):
                checks.append(check)
    except DamagedDatabaseError as error:
        checks.append(Check(name="state", ok=False, detail=str(error).partition(". Run")[0], advice=_SAVE_STATE))
    except BrainError as error:
        checks.append(Check(name="home", ok=False, detail=str(error)))
    return Checkup(ok=all(check.ok for check in checks), checks=checks)


def _check(name: str, ok: bool, detail: str, advice: str) -> Check:
    return Check(name=name, ok=ok, detail=detail, advice=None if ok else advice)


def _keyword_search() -> Check:
    with closing(sqlite3.connect(":memory:")) as db:
        has_fts = bool(db.execute("SELECT sqlite_compileoption_used('ENABLE_FTS5')").fetchone()[0])
    detail = f"SQLite {sqlite3.sqlite_version}, {'with' if has_fts else 'without'} FTS5"
    return _check("sqlite", has_fts, detail, "Use a Python whose SQLite has FTS5, such as python.org's.")


def _home(parts: Parts) -> Iterator[Check]:
    free = shutil.disk_usage(parts.settings.home).free // 1_000_000
    yield _check("disk", free > _LOW_DISK_MEGABYTES, f"{free:,} MB free in {parts.settings.home}", "Free some space.")
    yield _check("state", parts.state.is_sound(), str(parts.state.path), f"It is damaged. {_SAVE_STATE}")
    read_calibration(parts.calibration)
    rebuilt = parts.indexer.replace_if_damaged()
    changes = parts.indexer.catch_up()
    status = parts.library((), (), private=True, progress=None).status()
    detail = f"{status.notes} notes, {status.passages} passages; {len(status.skipped)} files skipped"
    yield Check(name="index", ok=True, detail=f"was damaged, and has been rebuilt: {detail}" if rebuilt else detail)
    behind = f"{status.embedded} of {status.passages} passages embedded"
    yield _check("freshness", not changes.behind, behind, "Run `brain sync` to finish.")
    yield from _folders(status)
    yield from _models(parts, status.language or ENGLISH)


def _folders(status: IndexStatus) -> Iterator[Check]:
    if not status.folders:
        yield Check(name="folders", ok=True, detail="none yet", advice="Add one with `brain add FOLDER`.")
    for folder in status.folders:
        detail = f"{folder.path} is missing" if folder.missing else folder.path
        yield _check("folder", not folder.missing, detail, "Plug its disk in, or drop it with `brain forget`.")


def _models(parts: Parts, language: str) -> Iterator[Check]:
    judges = parts.rerank_service
    models = {
        "embedder": parts.embedders.for_language(language),
        "reranker": judges.reranker_for(language),
        "reader": judges.reader_for(language),
    }
    for name, model in models.items():
        try:
            if model:
                model.load()
            yield Check(name=name, ok=True, detail=model.name if model else "not used")
        except ModelUnavailableError as error:
            advice = f"Check the network, proxy and HF_ENDPOINT, or set {name} to a model's folder."
            yield Check(name=name, ok=False, detail=str(error), advice=advice)
