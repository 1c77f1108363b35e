"""What both clients spell alike: graph objects, constructed graphs, Cypher and progress."""

import time
from concurrent.futures import ThreadPoolExecutor

import neo4j
import pandas as pd
import pytest
from conftest import CLIENT


def datasets(gds):
    return gds.graph if CLIENT == 1 else gds.graph.datasets


def test_a_graph_object(gds, project):
    graph = project()
    assert (graph.name(), graph.node_count(), graph.relationship_count()) == ("people", 6, 7)
    assert (graph.node_labels(), graph.relationship_types()) == (["Person"], ["KNOWS"])
    assert sorted(graph.node_properties()["Person"]) == ["age", "flags", "place", "team"]
    assert graph.relationship_properties()["KNOWS"] == ["weight"]
    assert graph.degree_distribution()["max"] == 2
    assert graph.density() == pytest.approx(7 / 30)
    assert graph.size_in_bytes() > 0
    assert graph.memory_usage()
    assert graph.creation_time() <= graph.modification_time()
    assert "Person" in graph.configuration()["nodeProjection"]
    assert "people" in str(graph)
    assert "people" in repr(graph)
    assert gds.graph.get("people").exists()
    assert len(gds.graph.list()) == 1
    graph.drop()
    assert not graph.exists()
    with project() as again:
        assert again.exists()
    assert len(gds.graph.list()) == 0


@pytest.mark.parametrize(
    ("name", "nodes", "links", "undirected"),
    [("karate_club", 34, 78, False), ("karate_club", 34, 78, True), ("cora", 2708, 5429, False)],
)
def test_a_data_set(gds, name, nodes, links, undirected):
    graph = getattr(datasets(gds), f"load_{name}")(undirected=undirected)
    assert (graph.node_count(), graph.relationship_count()) == (nodes, links * (1 + undirected))
    components = gds.wcc.stream(graph)
    assert components.componentId.nunique() == {"karate_club": 1, "cora": 78}[name]


def test_construct(gds):
    nodes = [
        pd.DataFrame({"nodeId": [5, 70], "labels": "A", "size": [1.5, 2.5]}),
        pd.DataFrame({"nodeId": [900], "labels": [["B", "C"]], "vector": [[1.0, 2.0]]}),
    ]
    links = pd.DataFrame(
        {"sourceNodeId": [5], "targetNodeId": [70], "relationshipType": "R", "weight": [4.0]}
    )
    graph = gds.graph.construct("made", nodes, links, undirected_relationship_types=["R"])
    assert sorted(graph.node_labels()) == ["A", "B", "C"]
    key = "relationshipWeightProperty" if CLIENT == 1 else "relationship_weight_property"
    degrees = gds.degree.stream(graph, **{key: "weight"})
    assert dict(zip(degrees.nodeId, degrees.score, strict=True)) == {5: 4.0, 70: 4.0, 900: 0.0}


def test_run_cypher(gds):
    frame = gds.run_cypher("MATCH (p {team: $team}) RETURN p.name AS name", {"team": 1})
    assert sorted(frame.name) == ["Di", "Ed", "Flo"]
    rows = pd.DataFrame({"n": [1, 2], "x": [0.5, None]}).to_dict("records")
    assert gds.run_cypher("UNWIND $rows AS row CREATE (r:Row) SET r = row", {"rows": rows}).empty
    assert gds.run_cypher("MATCH (r:Row) RETURN sum(r.n)").squeeze() == 3
    with pytest.raises(neo4j.exceptions.CypherSyntaxError):
        gds.run_cypher("RETURN nothing")


def test_the_server_describes_itself(gds):
    assert gds.server_version().major >= 2026
    assert not gds.is_licensed()


def test_polling_for_a_job_that_has_not_begun_gives_no_warning(gds, driver, project):
    graph, config = project(), {"writeProperty" if CLIENT == 1 else "write_property": "part"}
    with ThreadPoolExecutor() as pool, driver.session() as session:
        with session.begin_transaction() as other_writer:
            other_writer.run("CREATE ()").consume()
            call = pool.submit(gds.wcc.write, graph, **config)
            time.sleep(1.2)  # the client polls every half second
            assert not call.done()
        call.result()
    assert gds.run_cypher("MATCH (p) RETURN count(p.part)").squeeze() == 6


def test_a_long_call_draws_a_progress_bar(gds, capsys):
    for size in (8000 << doubling for doubling in range(5)):  # until one run is long enough
        graph, _ = gds.graph.generate(f"random{size}", size, 4)
        gds.betweenness.stats(graph)
        if "betweenness" in capsys.readouterr().err:
            return
    pytest.fail("no progress bar was drawn")
