import asyncio
import sys
from datetime import UTC, date, datetime

import pytest

from second_brain import Brain
from second_brain.contracts import RetrievalFilters
from second_brain.errors import MissingExtraError, SettingsError, StorageError
from second_brain.language.periods import find_period
from second_brain.providers.graphiti import GraphitiProvider
from second_brain.providers.protocol import SearchQuery

pytestmark = pytest.mark.filterwarnings(
    "ignore:The Kuzu backend is deprecated:DeprecationWarning",
    "ignore:Support for class-based `config`:DeprecationWarning:graphiti_core",
)

LEEDS, PORTO, MOON = "Ana lives in Leeds.", "Ana lives in Porto.", "Ana lives on the Moon."


def june(year):
    return datetime(year, 6, 15, 12, tzinfo=UTC)


@pytest.fixture
def provider(graphiti_table, embedders):
    return GraphitiProvider(graphiti_table, embedders)


@pytest.fixture
def their_graph(graphiti_table, model_service):
    """A graph that its owner filled, with an embedder of their own."""
    from graphiti_core.driver.kuzu_driver import KuzuDriver
    from graphiti_core.edges import EntityEdge
    from graphiti_core.nodes import EntityNode

    facts = [
        (LEEDS, "ana", {"valid_at": june(2015), "invalid_at": june(2021), "expired_at": june(2023)}),
        (PORTO, "ana", {"valid_at": june(2021)}),
        (MOON, "ana", {"valid_at": june(2090)}),
        ("Ana lives in a van.", "ana", {"valid_at": june(2010), "expired_at": june(2011)}),
        ("Ben lives in Oslo.", "ben", {}),
    ]

    async def fill(driver):
        for fact, group, dates in facts:
            ends = [EntityNode(name=name, group_id=group, name_embedding=[1.0]) for name in ("Person", fact)]
            for node in ends:
                await node.save(driver)
            await EntityEdge(
                source_node_uuid=ends[0].uuid,
                target_node_uuid=ends[1].uuid,
                name="LIVES_IN",
                fact=fact,
                fact_embedding=model_service.vector(fact),
                group_id=group,
                created_at=june(2023),
                **dates,
            ).save(driver)

    driver = KuzuDriver(graphiti_table["path"])
    asyncio.run(fill(driver))
    driver.client.close()
    driver.db.close()
    graphiti_table["embedder"] = {"provider": "openai", "api_key": "hunter2", "base_url": model_service.url}


def facts(provider, question="Where does Ana live?", **filters):
    query = SearchQuery(question, 10, "", RetrievalFilters(**filters), find_period(question, date.today()))
    return {hit.text for hit in provider.search(query).hits}


def test_a_fact_counts_only_for_the_time_in_which_it_held(provider, their_graph, model_service):
    assert facts(provider) == {PORTO}
    assert facts(provider, "Where did Ana live in 2018?") == {LEEDS}
    assert facts(provider, "Where did Ana live in 2021?") == {LEEDS, PORTO}
    assert facts(provider, "Where did Ana live in 2022?") == {PORTO}
    assert facts(provider, since="2016-01-01", until="2016-12-31") == {LEEDS}
    assert facts(provider, since="2020-01-01") == {LEEDS, PORTO}
    assert facts(provider, "Where did Ana live in 2018?", since="2020-01-01") == set()
    assert facts(provider, "", since="2021-01-01", until="2021-12-31") == {PORTO}
    assert set(model_service.paths) == {"/v1/embeddings"}


def test_a_text_is_remembered_once_even_from_inside_an_event_loop(provider):
    async def remember():
        return provider.remember(PORTO, None, generated=False)

    uri = asyncio.run(remember())
    assert provider.remember(PORTO, None, generated=False) == uri
    assert [f"graphiti:{hit.id}" for hit in provider.search(SearchQuery("", 10)).hits] == [uri]


def test_a_graph_filled_by_another_embedder_says_so_and_is_not_written_to(provider, their_graph, graphiti_table):
    theirs = graphiti_table.pop("embedder")
    with pytest.raises(StorageError, match="filled by another embedder"):
        provider.remember("Ana has a cat.", None, generated=False)
    graphiti_table["embedder"] = theirs
    assert facts(provider) == {PORTO}


def test_an_unreachable_neo4j_gives_away_no_address_or_password(embedders, closed_port):
    table = {"group_ids": ["ana"], "uri": closed_port.replace("http", "bolt"), "user": "ana", "password": "hunter2"}
    with pytest.raises(StorageError) as raised:
        facts(GraphitiProvider(table, embedders))
    assert str(raised.value) == (
        "The graphiti store cannot be used: it failed with ServiceUnavailable. Check [graphiti] in config.toml."
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [({"group_ids": []}, "group_ids"), ({"path": None}, "either uri"), ({"path": "here"}, "must be absolute")],
)
def test_a_wrong_table_names_the_cause(provider, graphiti_table, change, message):
    graphiti_table.update(change)
    with pytest.raises(SettingsError, match=message):
        facts(provider)


def test_without_the_library_the_extra_is_named(provider, monkeypatch):
    monkeypatch.setitem(sys.modules, "graphiti_core", None)
    with pytest.raises(MissingExtraError, match=r"\.\[graphiti\]"):
        facts(provider)


def test_the_answer_is_the_fact_that_held_at_the_time_asked_about(their_graph, graphiti_table, configure, home):
    configure("graphiti", graphiti_table)
    with Brain(home) as brain:
        now, then = brain.chat("Where does Ana live?"), brain.chat("Where did Ana live in 2018?")
    assert "Porto" in now.response_text
    assert "Leeds" in then.response_text
    assert now.action_taken == then.action_taken == "proceed"
    assert (then.sources[0].provider, then.sources[0].path) == ("graphiti", None)
    assert then.sources[0].heading == "until 15 June 2021"
