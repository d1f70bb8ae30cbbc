import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from second_brain import Brain
from second_brain.errors import MissingExtraError, SettingsError, StorageError
from second_brain.providers.mem0 import Mem0Provider
from second_brain.providers.protocol import SearchQuery

BOILER = "The boiler was serviced by Hartley Heating."
DOG = "Rex is allergic to chicken."


@pytest.fixture
def provider(mem0_table, embedders):
    with closing(Mem0Provider(mem0_table, embedders)) as opened:
        yield opened


@pytest.fixture
def their_mem0(mem0_table, model_service):
    """Opens the store as its owner's own program does, with its own embedder."""
    from mem0 import Memory

    service = {"provider": "openai", "config": {"api_key": "key", "openai_base_url": model_service.url}}
    mem0_table["embedder"] = service
    mem0_table["vector_store"]["config"]["embedding_model_dims"] = 64

    @contextmanager
    def opened():
        config = {key: value for key, value in mem0_table.items() if key != "user_id"} | {"llm": service}
        with closing(Memory.from_config(config)) as memory, closing(memory.vector_store.client):
            yield memory

    with opened() as memory:
        memory.add(BOILER, user_id="ana", infer=False)
        memory.add("The boiler code is 4411.", user_id="ben", infer=False)
    return opened


def texts(provider, question="boiler"):
    return [hit.text for hit in provider.search(SearchQuery(question, 10)).hits]


# Qdrant leaves its lock file open when it is refused the lock.
@pytest.mark.filterwarnings(r"ignore:unclosed file .*qdrant.\.lock:ResourceWarning")
def test_an_existing_store_is_shared_with_its_owner_and_no_chat_model_is_asked(provider, their_mem0, model_service):
    assert texts(provider) == [BOILER]
    uri = provider.remember(DOG, None, generated=False)
    assert provider.remember(DOG, None, generated=False) == uri
    with their_mem0() as memory:
        assert memory.get(uri.removeprefix("mem0:"))["memory"] == DOG
        with pytest.raises(StorageError, match="another program has its files open"):
            texts(provider)
    assert texts(provider) == [BOILER, DOG]
    assert set(model_service.paths) == {"/v1/embeddings"}


def test_a_store_filled_by_another_embedder_says_so(provider, their_mem0, mem0_table):
    del mem0_table["embedder"]
    with pytest.raises(StorageError, match=r"filled by another embedder.*\[mem0.embedder\]"):
        texts(provider)


def test_its_reranker_sets_the_order_unless_it_fails(provider, their_mem0, mem0_table, model_service):
    mem0_table["reranker"] = {"provider": "llm_reranker", "config": {"llm": mem0_table["embedder"]}}
    provider.remember(DOG, None, generated=False)
    for favourite, order in (("Rex", [DOG, BOILER]), (None, [BOILER, DOG])):
        model_service.favourite = favourite
        result = provider.search(SearchQuery("boiler", 10))
        assert ([hit.text for hit in result.hits], result.ranked) == (order, bool(favourite))


def test_a_wrong_setting_gives_away_no_address_or_key(provider, mem0_table, model_service):
    store = {"url": model_service.url.removesuffix("/v1"), "api_key": "hunter2", "hunter": 2}
    mem0_table["vector_store"]["config"] = store
    with pytest.raises(SettingsError, match="Extra fields not allowed: hunter") as raised:
        texts(provider)
    assert "hunter2" not in str(raised.value)
    assert "127.0.0.1" not in str(raised.value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"user_id": ""}, "set user_id, agent_id or run_id"),
        ({"user": "ana"}, "user: Extra inputs"),
        ({"vector_store": {"provider": "qdrant", "config": {"path": "here"}}}, "must be absolute"),
        ({"vector_store": {"provider": "shoebox"}}, "Unsupported vector store provider"),
    ],
)
def test_a_wrong_table_names_the_cause(provider, mem0_table, change, message):
    mem0_table.update(change)
    with pytest.raises(SettingsError, match=message):
        texts(provider)


def test_without_the_library_the_extra_is_named(provider, monkeypatch):
    monkeypatch.setitem(sys.modules, "mem0", None)
    with pytest.raises(MissingExtraError, match=r"\.\[mem0\]"):
        texts(provider)


def test_telemetry_and_the_log_are_off_by_the_time_mem0_is_imported(monkeypatch):
    monkeypatch.delenv("MEM0_TELEMETRY")
    code = """import logging
logging.basicConfig()
from second_brain.providers.memories import import_quietly
import_quietly("mem0", "mem0")
from mem0.memory.telemetry import MEM0_TELEMETRY
logging.getLogger("mem0.memory.main").error("an address")
print(MEM0_TELEMETRY)"""
    assert (
        subprocess.check_output([sys.executable, "-c", code], stderr=subprocess.STDOUT, encoding="utf-8") == "False\n"
    )


def test_a_memory_is_cited_beside_the_notes_and_only_when_it_answers(provider, mem0_table, configure, home):
    uri = provider.remember(BOILER, None, generated=False)
    configure("mem0", mem0_table)
    with Brain(home) as brain:
        brain.remember(DOG)
        reply = brain.chat("Who serviced the boiler?")
        assert "Hartley Heating" in reply.response_text
        assert (reply.sources[0].provider, reply.sources[0].uri, reply.sources[0].path) == ("mem0", uri, None)
        assert "Hartley" not in brain.chat("What is my passport number?").response_text
