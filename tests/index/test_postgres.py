"""Notes in a real Postgres, shared by several homes, each standing for a machine."""

import os
import shutil
from contextlib import closing
from datetime import datetime

import pytest

from second_brain import Brain, Settings
from second_brain.contracts import RetrievalFilters
from second_brain.deps import Parts
from second_brain.encoders.embedder import Embedder
from second_brain.errors import InvalidInputError, ModelUnavailableError, NotFoundError
from second_brain.index.embedders import EmbedderChoice
from second_brain.index.postgres.embedding import embed_batch, waiting_batches
from second_brain.index.scope import Scope
from second_brain.providers.protocol import SearchQuery
from tests.conftest import EXAMPLE_NOTES


@pytest.fixture
def other(postgres, keywords_only, tmp_path):
    with Brain(tmp_path / "other home") as opened:
        yield opened


def found(brain, query, **options):
    candidates = brain.search(query, "fast", **options).context_packet.candidates
    return " ".join(candidate.content for candidate in candidates)


def test_a_copied_brain_gives_the_local_signals_without_embedding_again(postgres, examples_home, home, monkeypatch):
    shutil.copytree(examples_home, home)
    with monkeypatch.context() as patch, Brain(home) as brain:
        patch.delattr(Embedder, "embed_passages")
        report = brain.copy()
        assert report.added == report.notes > 0
        assert report.embedded == report.passages
        assert brain.copy().added == 0
    queries = [
        SearchQuery("when does my pasport expire", 30),
        SearchQuery("how much was it", 30, context="boiler service"),
        SearchQuery("", 10, filters=RetrievalFilters(since="2000-01-01")),
    ]
    with closing(Parts(Settings.load(home))) as shared, closing(Parts(Settings.load(home, database_url=None))) as own:
        for query in queries:
            theirs = shared.memory_service(Scope()).provider("postgres").search(query)
            ours = own.memory_service(Scope()).provider("local").search(query)
            assert (theirs.text, theirs.terms, theirs.passages) == (ours.text, ours.terms, ours.passages)
            hits = {hit.id: hit for hit in theirs.hits}
            both = [hit for hit in ours.hits if hit.id in hits]
            assert len(both) >= 0.9 * len(ours.hits) > 0
            for hit in both:
                assert (hits[hit.id].keyword, hits[hit.id].similarity) == pytest.approx((hit.keyword, hit.similarity))


def test_a_machine_without_the_files_answers_reads_and_shows_status(
    postgres, keywords_only, brain, other, write, notes
):
    write("Boiler.md", "The boiler was serviced by [[Hana]]. #house")
    write("Hana.md", "Hana is a plumber.")
    write("broken.docx", b"not a document")
    brain.add(notes)
    shutil.rmtree(notes)
    assert "serviced" in found(other, "who serviced the boiler")
    page = other.read_note("Boiler")
    assert (page.tags, page.links) == (["house"], [str(notes / "Hana.md")])
    status = other.status()
    assert (status.notes, len(status.skipped), [folder.path for folder in status.folders]) == (2, 1, [str(notes)])
    assert "serviced" in found(brain, "who serviced the boiler")


def test_edits_and_deletions_reach_others_and_spare_their_notes(postgres, keywords_only, brain, other, write, notes):
    write("gate.md", "The gate code is 1111.")
    shed = write("shed.md", "The shed key is under the pot.")
    brain.add(notes)
    other.remember("The wifi password is otter.")
    write("gate.md", "The gate code is 2222.")
    shed.unlink()
    brain.sync()
    assert found(other, "gate code") == "The gate code is 2222."
    assert not found(other, "shed key")
    assert "otter" in found(brain, "wifi password")


def test_a_cited_file_is_checked_by_the_machine_that_has_it(postgres, keywords_only, brain, write, notes, home):
    write("gate.md", "The gate code is 1111.")
    brain.add(notes)
    write("gate.md", "The gate code is now 2222.")
    with closing(Parts(Settings.load(home))) as parts:
        hits = parts.memory_service(Scope()).provider("postgres").search(SearchQuery("gate code", 5)).hits
    assert [hit.text for hit in hits] == ["The gate code is now 2222."]


def test_the_later_of_two_files_at_one_path_counts(postgres, keywords_only, brain, other, write, notes):
    os.utime(write("gate.md", "The gate code is 1111."), (1e9, 1e9))
    brain.add(notes)
    write("gate.md", "The gate code is 2222.")
    assert other.add(notes).notes == 1
    assert found(other, "gate code") == "The gate code is 2222."


def test_forgetting_deletes_the_text_and_its_words(postgres, keywords_only, brain, other, write, notes, home):
    secret = write("secret.md", "The xylophone is hidden.")
    write("open.md", "The piano is not.")
    brain.add(notes)
    assert brain.forget(secret).removed == 1
    with pytest.raises(NotFoundError):
        other.read_note("secret")
    with closing(Parts(Settings.load(home))) as parts, parts.shared.indexer.space.read() as db:
        for table in ("passages", "keywords", "vocabulary"):
            held = " ".join(text for (text,) in db.execute(f"SELECT t::text FROM {table} t"))
            assert "piano" in held
            assert "xylophon" not in held


def test_a_deleted_local_index_takes_no_notes_with_it(postgres, keywords_only, other, write, notes, home):
    write("gate.md", "The gate code is 1111.")
    with Brain(home) as brain:
        brain.add(notes)
    shutil.rmtree(home / "index")
    with Brain(home) as brain:
        brain.remember("Something else.")
    assert "1111" in found(other, "gate code")


def test_filters_and_scopes_hold_without_the_files(postgres, keywords_only, brain, other, write, notes, tmp_path):
    write("work/a.md", "---\ndate: 2024-03-01\ntags: [job/pay]\n---\nThe budget is alpha.")
    write("diary/b.md", "---\ndate: 2025-03-01\n---\nThe budget is beta.")
    write("c.md", "---\nprivate: true\n---\nThe budget is gamma.")
    brain.add(notes)
    shutil.rmtree(notes)
    for filters in ({"tags": ["job"]}, {"folder": "work"}, {"until": "2024-12-31"}):
        assert found(other, "budget", filters=filters) == "The budget is alpha."
    assert "alpha" in found(other, "budget in March", now=datetime(2024, 6, 1))
    with Brain(tmp_path / "third", exclude=["diary"], private=False) as confined:
        assert found(confined, "budget") == "The budget is alpha."
        with pytest.raises(NotFoundError):
            confined.read_note("b")
    with pytest.raises(NotFoundError):
        Brain(tmp_path / "third", exclude=["dairy"])


@pytest.mark.parametrize("query", ["100% sure?", "it's c++ & !(x | y):*", "back\\slash %s", "東京の予算"])
def test_any_text_stays_text(postgres, keywords_only, brain, write, notes, query):
    write("50% it's?.md", f"Noted: {query}")
    brain.add(notes)
    assert query in found(brain, query)


def test_spaces_are_apart(postgres, keywords_only, brain, monkeypatch, tmp_path):
    brain.remember("The gate code is 1111.")
    monkeypatch.setenv("SECOND_BRAIN_SPACE", "someone else's")
    with Brain(tmp_path / "stranger") as stranger:
        assert stranger.status().notes == 0
        assert not found(stranger, "gate code")


def test_what_is_remembered_during_an_outage_is_published_after_it(postgres, keywords_only, brain, other):
    postgres.stop()
    brain.remember("The gate code is 1111.")
    postgres.start()
    assert "1111" in found(brain, "gate code")
    assert "1111" in found(other, "gate code")


def test_with_workers_embedding_waits_for_them_and_is_done_once(postgres, write, notes, home, monkeypatch):
    monkeypatch.setenv("SECOND_BRAIN_WORKERS", "true")
    note = write("a.md", "The gate code is 1111.")
    write("b.md", "The shed key is under the pot.")
    with Brain(home) as brain, closing(Parts(Settings.load(home))) as parts:
        assert brain.add(notes).embedded == 0
        database = parts.stores.postgres
        first, second = waiting_batches(database, 1)
        with pytest.raises(ModelUnavailableError):
            embed_batch(database, EmbedderChoice("none", parts.embedders.create), first)
        assert [embed_batch(database, parts.embedders, ids) for ids in (first, first, second)] == [1, 0, 1]
        note.rename(notes / "renamed.md")
        assert brain.sync().embedded == 2


def test_another_embedder_never_mixes_its_vectors_in(postgres, write, notes, home, tmp_path, monkeypatch):
    write("a.md", "The gate code is 1111.")
    with Brain(home) as first:
        embedder = first.add(notes).embedder
        monkeypatch.setenv("SECOND_BRAIN_EMBEDDER", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
        with Brain(tmp_path / "second") as second:
            second.remember("The shed key is under the pot.")
            report = second.sync()
        assert (report.embedder, report.passages, report.embedded) == (embedder, 2, 1)
        assert embedder in report.notices[0]
        assert first.sync().embedded == 2


def test_a_folder_given_as_notes_is_not_published(postgres, keywords_only, other):
    with Brain(notes=EXAMPLE_NOTES) as brain:
        assert brain.sync().notes
    assert other.status().notes == 0


def test_copying_needs_a_database(keywords_only, brain):
    with pytest.raises(InvalidInputError, match="SECOND_BRAIN_DATABASE_URL"):
        brain.copy()
