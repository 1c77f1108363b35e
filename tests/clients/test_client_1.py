"""The catalog and the utilities, as the 1.x client spells them."""

import math

import pytest


def test_projections(gds):
    assert gds.graph.project.estimate("Person", "KNOWS").nodeCount == 6
    query = "MATCH (a)-->(b) RETURN gds.graph.project($name, a, b)"
    graph, result = gds.graph.cypher.project(query, name="aggregated")
    assert result["relationshipCount"] == graph.relationship_count() == 7
    queries = (
        "MATCH (n) RETURN id(n) AS id",
        "MATCH (a)-->(b) RETURN id(a) AS source, id(b) AS target",
    )
    assert gds.graph.project.cypher.estimate(*queries).nodeCount == 6
    graph, _ = gds.graph.project.cypher("queried", *queries)
    assert (graph.relationship_count(), graph.database()) == (7, "neo4j")
    assert gds.graph.exists("queried")["exists"]
    assert gds.graph.drop(graph).graphName == "queried"
    assert gds.graph.drop("queried", failIfMissing=False) is None


def test_graphs_from_graphs(gds, project):
    graph = project()
    assert gds.graph.filter("team", graph, "n.team = 1", "*")[0].relationship_count() == 3
    assert gds.beta.graph.project.subgraph("old", graph, "n.team = 1", "*")[0].node_count() == 3
    assert gds.graph.sample.rwr("rwr", graph, samplingRatio=0.5)[0].node_count() == 3
    assert gds.graph.sample.cnarw("cnarw", graph, samplingRatio=0.5)[0].node_count() == 3
    assert gds.graph.sample.cnarw.estimate(graph).nodeCount == 6
    assert gds.graph.generate("random", 10, 2)[0].relationship_count() == 20


def test_node_properties_and_labels(gds, project):
    graph = project()
    frame = gds.graph.nodeProperties.stream(
        graph, ["age", "team"], separate_property_columns=True, db_node_properties=["name"]
    )
    assert frame.set_index("name").loc["Flo", ["age", "team"]].to_list() == [25.0, 1]
    assert gds.graph.nodeProperty.stream(graph, "team").propertyValue.sum() == 3
    assert gds.graph.nodeProperties.write(graph, ["team"]).propertiesWritten == 6
    assert gds.graph.nodeLabel.write(graph, "Old", nodeFilter="n.age > 23.0").nodeLabelsWritten == 2
    gds.graph.nodeLabel.mutate(graph, "Old", nodeFilter="n.age > 23.0")
    assert sorted(graph.node_labels()) == ["Old", "Person"]
    assert gds.graph.nodeProperties.drop(graph, ["age"]).propertiesRemoved == 6


def test_relationships(gds, project):
    graph = project()
    assert len(gds.graph.relationships.stream(graph).by_rel_type()["KNOWS"][0]) == 7
    assert gds.graph.relationshipProperty.stream(graph, "weight").propertyValue.sum() == 9
    frame = gds.graph.relationshipProperties.stream(
        graph, ["weight"], separate_property_columns=True
    )
    assert frame.weight.sum() == 9
    assert gds.graph.relationships.toUndirected.estimate(graph, "KNOWS", "BOTH").nodeCount == 6
    assert gds.graph.relationships.toUndirected(graph, "KNOWS", "BOTH").relationshipsWritten == 14
    assert gds.graph.relationship.write(graph, "KNOWS", "weight").relationshipsWritten == 7
    assert gds.graph.relationshipProperties.write(graph, "KNOWS", ["weight"]).propertiesWritten == 7
    assert gds.graph.relationships.drop(graph, "BOTH").deletedRelationships == 14


def test_utilities(gds, project, ids):
    al = gds.find_node_id(["Person"], {"name": "Al"})
    assert al == ids["Al"]
    assert gds.util.asNode(al)["name"] == gds.util.asNodes([al])[0]["name"] == "Al"
    assert gds.util.nodeProperty(project(), al, "age") == 20.0
    assert gds.util.oneHotEncoding(["a", "b"], ["b"]) == [0, 1]
    assert gds.version() == str(gds.server_version())
    assert "gds.wcc.stream" in set(gds.list().name)
    assert gds.listProgress().empty
    assert not gds.license.state().isLicensed
    assert "gdsEdition" in set(gds.debug.sysInfo().key)


def test_link_prediction(gds, ids):
    pair = ids["Al"], ids["Di"]  # they share Cy, of degree 3
    assert gds.alpha.linkprediction.adamicAdar(*pair) == pytest.approx(1 / math.log(3))
    assert gds.alpha.linkprediction.resourceAllocation(*pair) == pytest.approx(1 / 3)
    assert gds.alpha.linkprediction.commonNeighbors(*pair, relationshipQuery="KNOWS") == 1
    assert gds.alpha.linkprediction.preferentialAttachment(*pair) == 6
    assert gds.alpha.linkprediction.totalNeighbors(*pair) == 4
    assert gds.alpha.linkprediction.sameCommunity(*pair, communityProperty="team") == 0


def test_a_misspelt_procedure_gets_the_clients_own_suggestion(gds, project):
    with pytest.raises(SyntaxError, match=r"Did you mean 'gds\.pageRank\.stream'"):
        gds.pagerank.stream(project())
