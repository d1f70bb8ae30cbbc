"""One contract for every conversation store, then what sets each apart."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from second_brain import (
    ConversationStore,
    ConversationTurn,
    InvalidInputError,
    Source,
    create_conversation_store,
    create_planner,
)
from second_brain.services.postgres_conversation import PostgresConversationStore
from second_brain.services.sqlite_conversation import SQLiteConversationStore
from second_brain.storage.state import open_state


def said(content, role="user"):
    return ConversationTurn(role=role, content=content)


def contents(session):
    return [turn.content for turn in session.turns]


def at_once(work, items):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(work, items))


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def store(request, state):
    if request.param == "postgres":
        return PostgresConversationStore(request.getfixturevalue("database"))
    return ConversationStore() if request.param == "memory" else SQLiteConversationStore(state)


class TestEveryStore:
    def test_a_new_session_is_empty_and_has_a_uuid_of_its_own(self, store):
        first, second = store.get_or_create(), store.get_or_create()
        assert uuid.UUID(first.session_id) != uuid.UUID(second.session_id)
        assert first.turns == []
        assert datetime.fromisoformat(first.created_at).utcoffset() == timedelta(0)

    def test_an_unknown_id_starts_a_session_with_that_id(self, store):
        assert store.get_session("mine") is None
        assert store.get_or_create("mine").session_id == "mine"
        assert store.get_session("mine").turns == []

    def test_sessions_are_listed_by_the_exact_start_of_their_id(self, store):
        for session_id in ("a%", "a%b", "ab", "A%", "ba%"):
            store.add_exchange(session_id, [said("one")])
        assert {entry.id for entry in store.list_sessions(id_start="a%")} == {"a%", "a%b"}

    def test_a_known_id_gives_its_turns_in_order(self, store):
        created = store.get_or_create("a").created_at
        for text in ("one", "two", "three"):
            store.add_turn("a", said(text))
        session = store.get_or_create("a")
        assert contents(session) == ["one", "two", "three"]
        assert session.created_at == created <= session.last_active

    def test_a_turn_comes_back_with_every_field(self, store):
        source = Source(id="1", provider="local", text="£5 🐈", score=0.5, date="2026-03-14", location={"line": 3})
        turn = ConversationTurn(
            role="assistant",
            content="It's \"this\"\n'; --",
            branch_code="LOW_CONFIDENCE",
            action_taken="clarify",
            sources=[source],
            options=["Miso", "Rex"],
        )
        store.add_turn(store.get_or_create("a").session_id, turn)
        assert store.get_session("a").turns == [turn]

    def test_a_turn_for_an_unknown_session_is_a_key_error(self, store):
        with pytest.raises(KeyError):
            store.add_turn("nobody", said("hello"))
        assert store.get_session("nobody") is None

    def test_deleting_says_whether_the_session_existed_and_takes_its_turns(self, store):
        store.add_exchange("a", [said("hello")])
        assert [store.delete_session("a"), store.delete_session("a")] == [True, False]
        assert store.get_session("a") is None
        assert store.get_or_create("a").turns == []

    def test_sessions_with_turns_are_listed_the_latest_first(self, store):
        for name in ("a", "b", "a"):
            store.add_exchange(name, [said(f"about {name}"), said("reply", "assistant")])
        store.get_or_create("empty")
        assert [(e.id, e.title, e.turns) for e in store.list_sessions()] == [("a", "about a", 4), ("b", "about b", 2)]
        assert [entry.id for entry in store.list_sessions(1)] == ["a"]

    def test_an_overlong_id_is_refused(self, store):
        with pytest.raises(InvalidInputError, match="session_id"):
            store.get_or_create("x" * 201)

    def test_an_id_with_undecodable_bytes_is_the_same_session_every_time(self, store):
        store.add_exchange("caf\udce9", [said("one")])
        store.add_turn("caf\udce9", said("two"))
        assert contents(store.get_or_create("caf\udce9")) == ["one", "two"]
        assert contents(store.get_session("caf\udce9")) == ["one", "two"]
        assert store.delete_session("caf\udce9")

    def test_a_nul_character_is_kept_in_a_turn_and_allowed_in_an_id(self, store):
        store.add_exchange("a\0b", [said("one\0two")])
        assert contents(store.get_session("a\0b")) == ["one\0two"]
        assert [entry.turns for entry in store.list_sessions()] == [1]

    def test_concurrent_exchanges_are_neither_lost_nor_interleaved(self, store):
        at_once(lambda n: store.add_exchange("a", [said(str(n)), said(str(n), "assistant")]), range(24))
        texts = contents(store.get_session("a"))
        assert texts[::2] == texts[1::2]
        assert sorted(map(int, texts[::2])) == list(range(24))


class TestInMemory:
    def test_the_oldest_turns_are_dropped(self):
        store = create_conversation_store(max_turns=3)
        store.add_exchange("a", [said(str(n)) for n in range(5)])
        assert contents(store.get_session("a")) == ["2", "3", "4"]

    def test_the_least_recently_active_session_is_evicted(self):
        store = create_conversation_store(max_sessions=2)
        store.get_or_create("old but active")
        store.get_or_create("idle")
        store.add_turn("old but active", said("hello"))
        store.get_session("idle")
        store.get_or_create("new")
        assert store.get_session("idle") is None
        assert store.get_session("old but active")

    @pytest.mark.parametrize("limit", ["max_turns_per_session", "max_sessions"])
    def test_a_limit_below_one_is_refused(self, limit):
        with pytest.raises(InvalidInputError, match=limit):
            ConversationStore(**{limit: 0})


class TestInSQLite:
    def test_nothing_is_dropped_and_all_of_it_outlives_the_store(self, state, home):
        store = SQLiteConversationStore(state)
        store.add_exchange("long", [said(str(n)) for n in range(60)])
        for n in range(110):
            store.add_exchange(str(n), [said("hello")])
        with closing(open_state(home)) as again:
            reopened = SQLiteConversationStore(again)
            assert len(reopened.get_session("long").turns) == 60
            assert len(reopened.list_sessions()) == 111

    def test_sessions_idle_for_longer_than_keep_days_are_purged(self, state):
        for name in ("old", "new"):
            SQLiteConversationStore(state).add_exchange(name, [said("hello")])
        with state.write() as db:
            db.execute("UPDATE conversations SET last_active = '2001-01-01T00:00:00+00:00' WHERE id = 'old'")
        assert [entry.id for entry in SQLiteConversationStore(state, keep_days=30).list_sessions()] == ["new"]

    def test_a_deleted_conversation_leaves_no_text_on_disk(self, state, home):
        store = SQLiteConversationStore(state)
        store.add_exchange("a", [said("the xylophone affair")])
        store.delete_session("a")
        assert not [file for file in home.iterdir() if b"xylophone" in file.read_bytes()]


class TestThroughThePlanner:
    @pytest.fixture(autouse=True)
    def one_note(self, keywords_only, brain, write):
        brain.add(write("Flat.md", "# Flat\n\nThe lease ends on 31 March 2027.\n"))

    def test_concurrent_chats_in_one_session_are_trimmed_to_whole_exchanges(self):
        planner = create_planner(conversation_store=create_conversation_store(max_turns=6))
        at_once(lambda _: planner.chat("When does the lease end?", "shared", "fast"), range(24))
        assert [turn.role for turn in planner.conversations.get_session("shared").turns] == ["user", "assistant"] * 3

    def test_a_chat_survives_the_eviction_of_its_own_session(self):
        planner = create_planner(conversation_store=create_conversation_store(max_sessions=2))
        names = [f"session {n}" for n in range(24)]
        replies = at_once(lambda name: planner.chat("When does the lease end?", name, "fast"), names)
        assert [reply.session_id for reply in replies] == names
        assert all(reply.sources for reply in replies)
        assert [entry.turns for entry in planner.conversations.list_sessions()] == [2, 2]

    def test_concurrent_chats_each_record_two_turns(self, store, monkeypatch):
        monkeypatch.delenv("SECOND_BRAIN_DATABASE_URL", raising=False)  # The note is in the home's own index.
        planner = create_planner(conversation_store=store)
        at_once(lambda n: planner.chat("When does the lease end?", str(n % 4), "fast"), range(24))
        assert [entry.turns for entry in store.list_sessions()] == [12] * 4
