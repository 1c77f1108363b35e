"""The catalog and the utilities, as the 2.x client spells them."""

import math

import pytest


def test_projections(gds):
    assert gds.graph.project.estimate("Person", "KNOWS").node_count == 6
    query = "MATCH (a)-->(b) RETURN gds.graph.project($name, a, b)"
    graph, result = gds.graph.project.cypher(query, name="g")
    assert result.relationship_count == graph.relationship_count() == 7
    graph, _ = gds.graph.project.native("g", "*", "*", node_properties="age", overwrite=True)
    assert gds.graph.exists("g")
    assert [info.node_count for info in gds.graph.list()] == [6]
    gds.graph.drop(graph)
    assert not gds.graph.exists("g")
    assert not gds.graph.drop("g", fail_if_missing=False)


def test_estimating_an_algorithm_before_projecting(gds):
    assert gds.wcc.estimate({"nodeProjection": "*", "relationshipProjection": "*"}).node_count == 6


def test_graphs_from_graphs(gds, project):
    graph = project()
    assert gds.graph.filter(graph, "team", "n.team = 1", "*").graph.relationship_count() == 3
    assert gds.graph.sample.rwr(graph, "rwr", sampling_ratio=0.5).graph.node_count() == 3
    assert gds.graph.sample.cnarw(graph, "cnarw", sampling_ratio=0.5).graph.node_count() == 3
    assert gds.graph.sample.estimate(graph).node_count == 6
    assert gds.graph.generate("random", 10, 2).graph.relationship_count() == 20


def test_node_properties_and_labels(gds, project):
    graph = project()
    frame = gds.graph.node_properties.stream(graph, ["age", "team"], db_node_properties=["name"])
    assert frame.set_index("name").loc["Flo", ["age", "team"]].to_list() == [25.0, 1]
    assert len(gds.graph.node_property.stream(graph, "team")) == 6
    assert gds.graph.node_properties.write(graph, ["team"]).properties_written == 6
    for store in (gds.graph.node_labels.write, gds.graph.node_labels.mutate):
        assert store(graph, "Old", node_filter="n.age > 23.0").node_labels_written == 2
    assert gds.graph.node_properties.drop(graph, ["age"]).properties_removed == 6


def test_relationships(gds, project):
    graph, links = project(), gds.graph.relationships
    assert len(links.stream(graph)) == 7
    assert links.stream(graph, ["KNOWS"], ["weight"]).weight.sum() == 9
    assert len(gds.graph.relationship_property.stream(graph, "weight")) == 7
    assert len(gds.graph.relationship_properties.stream(graph, ["weight"])) == 7
    assert links.index_inverse(graph, ["KNOWS"]).input_relationships == 7
    assert links.to_undirected(graph, "KNOWS", "BOTH").relationships_written == 14
    assert links.collapse_path(graph, [["KNOWS"]], "COPY").relationships_written == 7
    assert links.write(graph, "KNOWS").relationships_written == 7
    written = gds.graph.relationship_properties.write(graph, "KNOWS", ["weight"])
    assert written.properties_written == 7
    assert links.drop(graph, "BOTH").deleted_relationships == 14


def test_utilities(gds, project, ids):
    al = gds.util.find_node_id(["Person"], {"name": "Al"})
    assert al == ids["Al"]
    assert gds.util.as_node(al)["name"] == gds.util.as_nodes([al])[0]["name"] == "Al"
    assert gds.util.node_property(project(), al, "age") == 20.0
    assert gds.util.one_hot_encoding(["a", "b"], ["b"]) == [0, 1]
    assert gds.similarity.euclidean_distance([0.0, 0.0], [3.0, 4.0]) == 5.0
    assert "FINISHED" in {job.status for job in gds.list_progress(show_completed=True)}
    assert not gds.license.state().is_licensed
    assert gds.debug.sys_info().gds_edition == "Unlicensed"


def test_link_prediction(gds, ids):
    predict, pair = gds.topological_link_prediction, (ids["Al"], ids["Di"])  # they share Cy
    assert predict.adamic_adar(*pair) == pytest.approx(1 / math.log(3))
    assert predict.resource_allocation(*pair) == pytest.approx(1 / 3)
    assert predict.common_neighbors(*pair, relationship_query="KNOWS") == 1
    assert predict.preferential_attachment(*pair) == 6
    assert predict.total_neighbors(*pair) == 4
    assert predict.same_community(*pair, community_property="team") == 0
