"""The blog's queries, through the driver and through the client's own methods."""

import csv
import os
from pathlib import Path

import neo4j
import pytest
from conftest import AUTH, CLIENT, ROOT, serving
from graphdatascience import GraphDataScience

BLOG = ROOT / "fixtures" / "blog"
STATEMENTS = (BLOG / "replay.cypher").read_text("utf-8").split(";")[:-1]
MODULARITIES = [0.18529300567107754, 0.20051984877126655]
NODES = {"city": {"properties": ["lat", "long"]}}
FLIGHTS = {"flight": {"properties": "distance", "orientation": "UNDIRECTED"}}


def printed_table(name):
    _, *rows = csv.reader((BLOG / name).read_text("utf-8").splitlines())
    return [[city, int(number)] for city, number in rows]


@pytest.fixture
def blog_uri():
    folder = Path(os.environ.get("MINIGDS_SHARED", ROOT.parent / "shared"), "blog")
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs the blog's data in ../shared (or MINIGDS_SHARED), which is not ours to ship")
    with serving("--import-dir", folder) as uri:
        yield uri


def test_through_the_driver(blog_uri):
    with neo4j.GraphDatabase.driver(blog_uri.replace("bolt", "neo4j"), auth=AUTH) as driver:
        load, *results = map(driver.execute_query, STATEMENTS)
    _, wcc, scc, labels, [louvain], communities, triangles, clustering = (
        [record.values() for record in result.records] for result in results
    )
    counters = load.summary.counters
    assert (counters.nodes_created, counters.relationships_created) == (49, 230)
    assert wcc == scc == [[49, 1]]
    assert len({label for _, label in labels}) == 1
    assert louvain[2] == pytest.approx(MODULARITIES)
    assert communities == printed_table("louvain.csv")
    assert triangles == printed_table("triangles.csv")
    assert len(clustering) == 49


def test_through_the_client(blog_uri):
    with GraphDataScience(blog_uri, auth=AUTH) as gds:
        gds.run_cypher(STATEMENTS[0])
        if CLIENT == 1:
            graph, _ = gds.graph.project("airline", NODES, FLIGHTS)
            wcc = gds.wcc.write(graph, writeProperty="community").componentCount
            scc = gds.scc.write(graph, writeProperty="community").componentCount
            labels = gds.labelPropagation.stream(graph)
            louvain = gds.louvain.write(graph, writeProperty="community")
            triangles = gds.triangleCount.stream(graph)
            clustering = gds.localClusteringCoefficient.stream(graph)
            cities = gds.util.asNodes(triangles.nodeId.to_list())
        else:
            graph, _ = gds.graph.project.native("airline", NODES, FLIGHTS)
            wcc = gds.wcc.write(graph, write_property="community").component_count
            scc = gds.scc.write(graph, write_property="community").component_count
            labels = gds.label_propagation.stream(graph)
            louvain = gds.louvain.write(graph, write_property="community")
            triangles = gds.triangle_count.stream(graph)
            clustering = gds.local_clustering_coefficient.stream(graph)
            cities = gds.util.as_nodes(triangles.nodeId.to_list())
        assert (graph.node_count(), graph.relationship_count()) == (49, 460)
        communities = gds.run_cypher(STATEMENTS[6])
    assert wcc == scc == labels.communityId.nunique() == 1
    assert louvain.modularities == pytest.approx(MODULARITIES)
    assert communities.to_numpy().tolist() == printed_table("louvain.csv")
    counts = dict(zip((city["name"] for city in cities), triangles.triangleCount, strict=True))
    assert counts == dict(printed_table("triangles.csv"))
    assert clustering.localClusteringCoefficient.between(0, 1).sum() == 49
