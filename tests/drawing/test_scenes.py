"""What a picture shows, checked on its scene."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial import distance

import minigds
from minigds.drawing.labels import text_width

PROJECT = "CALL gds.graph.project('g', 'Town', {ROAD: {orientation: 'UNDIRECTED'}})"


def dots(picture):
    return {dot.name: dot for dot in picture.scene.dots}


def legend(picture, part=0):
    return [(entry.text, entry.amount) for entry in picture.scene.legend[part].entries]


def links(picture):
    names = [dot.name for dot in picture.scene.dots]
    return sorted("".join(sorted((names[a], names[b]))) for a, b in picture.scene.links)


def points(picture):
    return np.array([(dot.x, dot.y) for dot in picture.scene.dots])


def test_colours_outlines_and_sizes(towns):
    picture = towns.draw(color="community", outline="truth", size="score")
    a, b, c, d, e, f = picture.scene.dots
    assert picture.title == "6 nodes, 7 relationships"
    assert links(picture) == ["AB", "AC", "BC", "CD", "DE", "DF", "EF"]
    assert a.fill == b.fill == c.fill != d.fill == e.fill == f.fill
    assert (a.ring, c.ring, d.ring, f.ring) == (a.fill, d.fill, d.fill, [])  # C is the misfit
    assert (e.radius / b.radius) ** 2 == pytest.approx(8 / 2)
    assert legend(picture) == [("0", "3 nodes"), ("1", "3 nodes")]
    assert legend(picture, 1) == [("y", "3 nodes"), ("x", "2 nodes"), ("no value", "1 node")]


def test_floats_are_a_scale_unless_told_otherwise(towns):
    picture = towns.draw(color="score")
    assert [text for text, _ in legend(picture)] == ["10", "7.5", "5", "2.5", "0"]
    ends = dots(picture)["A"].fill[0].colour, dots(picture)["F"].fill[0].colour
    assert ends == ("#440154", "#fde725")  # of viridis
    assert len(legend(towns.draw(color="score", scale="categories"))) == 6
    assert legend(towns.draw(color="long", scale="continuous"))[-1] == ("no value", "1 dot")


def test_more_communities_than_colours(db):
    db.run("UNWIND range(1, 30) AS c UNWIND range(1, 1 + c / 4) AS i CREATE ({c: c})")
    entries = db.draw(color="c").scene.legend[0].entries
    assert len({entry.dot.fill[0] for entry in entries}) == len(entries) == 28
    assert (entries[0].text, entries[-1].text, entries[-1].amount) == ("28", "3 more", "3 nodes")


def test_overlapping_communities_are_slices(towns):
    towns.run("MATCH (n) SET n.in = [[1], [1, 1], [1, 2], [2], [], null][n.i]")
    picture = towns.draw(color="in")
    a, b, c, d, e, f = picture.scene.dots
    assert (b.fill, c.fill, e.fill, f.fill) == (a.fill, a.fill + d.fill, [], [])
    assert legend(picture) == [("1", "3 nodes"), ("2", "2 nodes"), ("no value", "2 nodes")]


@pytest.mark.parametrize("position", ["long,lat", ("long", "lat"), "lat, long", "place"])
def test_positions_put_north_up_and_report_the_rest(towns, position):
    towns.run("MATCH (n) SET n.place = point({longitude: n.long, latitude: n.lat})")
    picture = towns.draw(position=position)
    a, b, c, _, _, f = picture.scene.dots
    assert b.x - a.x == pytest.approx(a.y - c.y, abs=0.05) and b.x > a.x and f.y > a.y
    assert picture.notes == ["Without a position, and so drawn below the line: 1 node (F)."]


@pytest.mark.parametrize(
    ("query", "names", "expected"),
    [
        ("MATCH (n) WHERE n.i < $stop RETURN n", "ABCD", ["AB", "AC", "BC", "CD"]),
        ("MATCH ({name: 'C'})-[r]-() RETURN collect(r)", "ABCD", ["AC", "BC", "CD"]),
        ("MATCH p = ({name: 'A'})-[*2]->() RETURN p", "ABC", ["AB", "BC"]),
        ("MATCH (n {name: 'A'}) OPTIONAL MATCH (n)-[r:NO]->(m) RETURN m, r, n", "A", []),
        ("UNWIND [4, 3] AS nodeId RETURN nodeId", "DE", ["DE"]),
    ],
)
def test_a_query_chooses_what_is_drawn(towns, query, names, expected):
    picture = towns.draw(query=query, parameters={"stop": 4})
    assert ("".join(dots(picture)), links(picture)) == (names, expected)


def test_columns_act_as_properties_and_a_script_leaves_nothing(towns):
    picture = towns.draw(query="MATCH (n) RETURN n, n.i % 2 AS odd ORDER BY n.i DESC", color="odd")
    assert [dot.details[0] for dot in picture.scene.dots] == ["odd: 0", "odd: 1"] * 3
    picture = towns.draw(query=f"{PROJECT}; CALL gds.louvain.stream('g')")
    assert [count for _, count in legend(picture)] == ["3 nodes"] * 2
    assert not len(towns.run("CALL gds.graph.list()"))


def test_a_projection_has_its_own_properties_and_the_names(towns):
    towns.run("MATCH (n {name: 'A'}) DETACH DELETE n")
    towns.run_script(f"{PROJECT}; CALL gds.wcc.mutate('g', {{mutateProperty: 'community'}})")
    picture = towns.draw(graph="g", color="community")
    assert picture.title == "5 nodes, 5 relationships"
    assert links(picture) == links(towns.draw()) == ["BC", "CD", "DE", "DF", "EF"]
    assert [count for _, count in legend(picture)] == ["5 nodes"]


def test_many_nodes_become_communities(towns):
    picture = towns.draw(color="truth", max_nodes=5, size="score", outline="community")
    assert {dot.name: dot.details for dot in picture.scene.dots} == {
        "y": ["truth: y", "community: 1", "total score: 18"],
        "x": ["truth: x", "community: 0", "total score: 2"],
    }
    assert links(picture) == ["xy"]
    assert "Each dot is a community" in picture.notes[0] and "1 node" in picture.notes[1]


@pytest.mark.parametrize("graph", [None, "g"])
def test_louvain_stands_in_for_missing_communities(towns, graph):
    towns.run(PROJECT)
    picture = towns.draw(graph=graph, max_nodes=5)
    assert [count for _, count in legend(picture)] == ["3 nodes"] * 2
    assert "Louvain" in picture.notes[0]
    picture = towns.draw(graph=graph, color="score", max_nodes=5)
    assert [dot.details[0] for dot in picture.scene.dots] == ["mean score: 2", "mean score: 8"]


def joined_at(picture):
    """For each pair of leaves, the x at which the drawn lines first join them."""
    scene = picture.scene
    tips = {(dot.x, dot.y): [dot.name] for dot in scene.dots}
    heights, branches = {}, []
    for x, top, end, bottom in [*scene.lines[1].segments, (0, 0, 0, 1)]:
        if x != end:  # a branch of the last upright
            branches.append(tips.pop((end, top)))
            continue
        if branches:
            point, *groups = branches
            for left, right in itertools.combinations(groups, 2):
                heights |= {frozenset(p): point[0] for p in itertools.product(left, right)}
            tips[point] = list(itertools.chain(*groups))
        branches = [(x, (top + bottom) / 2)]
    return heights


def test_merges_are_drawn_at_scipys_heights(db):
    places = [0, 1, 3, 7, 15, 17.5, 31]
    db.run("UNWIND $places AS x CREATE (:P {name: toString(x), x: x})", places=places)
    db.run("MATCH (a), (b) WHERE a.x < b.x CREATE (a)-[:R {w: toFloat(b.x - a.x)}]->(b)")
    db.run("CALL gds.graph.project('g', 'P', {R: {properties: 'w'}})")
    query = "CALL minigds.hierarchicalClustering.dendrogram('g', {relationshipWeightProperty: 'w'})"
    picture = db.draw(query=query)
    expected = hierarchy.cophenet(hierarchy.linkage(np.c_[places], "average"))
    heights, leaf = joined_at(picture), picture.scene.dots[0].x
    drawn = np.array(
        [leaf - heights[frozenset(map(str, p))] for p in itertools.combinations(places, 2)]
    )
    assert drawn / drawn.max() == pytest.approx(expected / expected.max())
    assert list(dots(db.draw(query=query, max_nodes=3))) == ["0 + 3", "15 + 1", "31"]


@pytest.mark.parametrize(
    ("levels", "last"), [("[n.i / 2, n.i / 4]", "42"), ("[n.i / 4, n.i / 2]", "222")]
)
def test_nested_lists_are_a_dendrogram(towns, levels, last):
    towns.run(f"MATCH (n) SET n.levels = {levels}")
    heights = joined_at(towns.draw(color="levels"))
    at = {"".join(sorted(pair)): x for pair, x in heights.items()}
    assert sorted(at) == ["AB", "AC", "AD", "BC", "BD", "CD", "EF"]
    assert at["AB"] == at["CD"] == at["EF"] > at["AC"] == at["BD"]
    network = towns.draw(color="levels", kind="network")
    assert [count for _, count in legend(network)] == [f"{size} nodes" for size in last]
    assert list(dots(towns.draw(color="levels", max_nodes=4))) == [f"{c} (2 nodes)" for c in "012"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"color": "comunity"}, "Did you mean `community`"),
        ({"label": "nme"}, "Did you mean `name`"),
        ({"colour": "community"}, "Did you mean `color`"),
        ({"size": "name"}, "must hold numbers"),
        ({"position": "long"}, "Name two properties"),
        ({"position": "long,lat,i"}, "takes two"),
        ({"graph": "g"}, "does not exist"),
        ({"kind": "dendrogram", "color": "community"}, "needs a hierarchy"),
        ({"max_nodes": 10**6}, "50,000"),
        ({"query": "RETURN 1"}, "nothing to draw"),
        ({"query": "RETURN 99 AS nodeId"}, "node 99"),
        ({"query": "CREATE (n) RETURN n"}, "read access mode"),
        ({"query": "MATCH (n {i: 5}) RETURN n", "color": "truth"}, "None of the nodes"),
        ({"query": "MATCH (n)--(m) RETURN n, m.i AS x", "color": "x"}, "several values"),
        ({"query": "RETURN 0 AS leftId, 0 AS rightId, 1 AS distance"}, "not the merges"),
    ],
)
def test_errors_name_the_cause(towns, options, message):
    with pytest.raises(minigds.Error, match=message):
        towns.draw(**options)


def test_an_empty_database_says_so(db):
    with pytest.raises(minigds.Error, match="no nodes"):
        db.draw()


def test_football_communities_lie_apart_and_labels_do_not_collide(football):
    picture = football.draw(color="community", outline="conference")
    fills = [dot.fill for dot in picture.scene.dots]
    apart = distance.squareform(distance.pdist(points(picture))) + np.diag([math.inf] * 115)
    assert [fills[other] for other in apart.argmin(axis=1)] == fills
    assert apart.min() > 2 * picture.scene.dots[0].reach
    assert sum(dot.fill == dot.ring for dot in picture.scene.dots) >= 95
    shown = [text for text in picture.scene.texts if not text.zoom]
    assert len(shown) >= 90
    shares = {"left": 0.5, "center": 0, "right": -0.5}
    boxes = [
        (t.x + t.dx + shares[t.align] * (w := text_width(t.text)), t.y + t.dy, w) for t in shown
    ]
    for (x, y, wide), (other_x, other_y, other) in itertools.combinations(boxes, 2):
        assert abs(x - other_x) >= (wide + other) / 2 or abs(y - other_y) >= 11
    assert (points(football.draw(color="community", outline="conference")) == points(picture)).all()
    assert (points(football.draw(color="community", seed=1)) != points(picture)).any()


VALUES = st.sampled_from([None, 0, 1, 2, 2.5, math.nan, "a", True, [], [1], [1, 2], [2, 3], ["a"]])


@given(
    st.lists(VALUES, min_size=1, max_size=40),
    st.lists(st.tuples(st.integers(0, 39), st.integers(0, 39)), max_size=60),
    st.sampled_from([3, 3000]),
)
def test_any_graph_fits_in_its_picture(values, pairs, most):
    with minigds.connect() as db:
        db.run("UNWIND [7] + $values AS c CREATE ({c: c})", values=values)
        pairs = [list(pair) for pair in pairs]
        db.run(
            "UNWIND $pairs AS p MATCH (a), (b) WHERE id(a) = p[0] AND id(b) = p[1] "
            "CREATE (a)-[:R]->(b)",
            pairs=pairs,
        )
        picture = db.draw(color="c", outline="c", scale="categories", max_nodes=most)
    scene, placed = picture.scene, points(picture)
    assert ((placed > 0) & (placed < [scene.width, scene.height])).all()
    assert len(np.unique(placed, axis=0)) == len(placed)
    if len(values) < most:
        inside = {tuple(sorted(p)) for p in pairs if p[0] != p[1] and max(p) <= len(values)}
        assert set(map(tuple, scene.links)) == inside
