"""Variable-length and shortest paths against networkx and brute force."""

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minigds
from tests.graphs import Graph, graphs

ARROWS = {"-[r:R{}]->": (True, False), "<-[r:R{}]-": (False, True), "-[r:R{}]-": (True, True)}
ENDS = "MATCH (a), (b) WHERE id(a) = $a AND id(b) = $b "


def stored(graph):
    db = minigds.connect()
    db.run("UNWIND range(1, $count) AS i CREATE ()", count=graph.node_count)
    db.run(
        "UNWIND $edges AS e MATCH (a), (b) WHERE id(a) = e[0] AND id(b) = e[1] "
        "CREATE (a)-[:R {w: e[2]}]->(b)",
        edges=graph.edges,
    )
    return db


def trails(graph, node, arrow, most, taken=()):
    yield list(taken), node
    for number, (source, target, _) in enumerate(graph.edges if len(taken) < most else ()):
        forwards, backwards = ARROWS[arrow]
        if number not in taken and (
            (forwards and source == node) or (backwards and target == node)
        ):
            yield from trails(graph, source + target - node, arrow, most, (*taken, number))


@given(graphs(min_nodes=2, max_nodes=5), st.sampled_from(list(ARROWS)), st.integers(0, 2))
def test_variable_length_gives_every_trail_in_order(graph, arrow, least):
    query = f"MATCH (a){arrow.format(f'*{least}..3')}(b) RETURN id(a), [x IN r | id(x)], id(b)"
    assert stored(graph).run(query).values() == [
        [start, trail, end]
        for start in range(graph.node_count)
        for trail, end in trails(graph, start, arrow, 3)
        if len(trail) >= least
    ]


@pytest.mark.parametrize("arrow", ARROWS)
def test_many_trails_at_once_keep_their_order(arrow):
    graph = Graph.of(nx.gnm_random_graph(150, 220, seed=1, directed=True))
    query = f"MATCH (a){arrow.format('*0..3')}(b) RETURN id(a), [x IN r | id(x)], id(b)"
    assert stored(graph).run(query).values() == [
        [start, trail, end] for start in range(150) for trail, end in trails(graph, start, arrow, 3)
    ]


@pytest.mark.parametrize("arrow", ARROWS)
@pytest.mark.parametrize("least", [0, 24, 26])
def test_long_trails_round_a_ring_with_chords(arrow, least):
    ring = nx.cycle_graph(30, nx.DiGraph)
    ring.add_edges_from([(3, 9), (20, 12)])
    graph = Graph.of(ring)
    db, pattern = stored(graph), f"MATCH (a){arrow.format(f'*{least}..')}(b)"
    returned = "RETURN id(a), [x IN r | id(x)], id(b)"
    expected = [
        [start, trail, end]
        for start in range(30)
        for trail, end in trails(graph, start, arrow, 99)
        if len(trail) >= least
    ]
    assert db.run(f"{pattern} {returned}").values() == expected
    between = db.run(f"{ENDS} WITH a, b {pattern} {returned}", a=10, b=8).values()
    assert between == [row for row in expected if (row[0], row[2]) == (10, 8)]
    backwards = db.run(f"MATCH (b) WHERE id(b) = 8 WITH b {pattern} {returned}").values()
    assert sorted(backwards) == sorted(row for row in expected if row[2] == 8)


@pytest.mark.parametrize("arrow", ARROWS)
def test_many_named_paths_have_their_nodes_and_relationships(arrow):
    reference = nx.gnm_random_graph(40, 70, seed=2, directed=True)
    reference.add_edges_from([(3, 3), (7, 7)])
    graph = Graph.of(reference)
    expected = []
    for start in range(40):
        for trail, _ in trails(graph, start, arrow, 3):
            nodes = [start]
            for number in trail:
                nodes.append(sum(graph.edges[number][:2]) - nodes[-1])
            expected += [[nodes, trail, len(trail)]] * bool(trail)
    first, rest = arrow.format("").replace("r:", ":"), arrow.format("*0..2")
    db, match = stored(graph), f"MATCH p = (a){first}(){rest}() "
    parts = "RETURN [n IN nodes(p) | id(n)], [x IN relationships(p) | id(x)], length(p)"
    assert db.run(match + parts).values() == expected
    assert db.run(f"{match} WITH collect(p) AS all UNWIND all AS p {parts}").values() == expected
    distinct = db.run(f"{match} WITH DISTINCT p ORDER BY p {parts}").values()
    assert sorted(distinct) == sorted(expected)
    whole = db.run(match + "RETURN p").value()
    assert [[node.id for node in path.nodes] for path in whole] == [row[0] for row in expected]
    optional = db.run(f"MATCH (a) OPTIONAL {match} {parts}").values()
    assert [row for row in optional if row != [None] * 3] == expected
    with pytest.raises(minigds.Error, match=r"(?i)path"):
        db.run(match + "SET a.way = p")
    db.run(match + "DETACH DELETE p")
    assert db.run("MATCH (n) RETURN count(n)").value() == [nx.number_of_isolates(reference)]


@pytest.mark.parametrize("arrow", ARROWS)
def test_distinct_ends_of_a_large_search_come_nearest_first(arrow):
    reference = nx.gnm_random_graph(3000, 15000, seed=3, directed=True)
    db, (forwards, backwards) = stored(Graph.of(reference)), ARROWS[arrow]
    if backwards:
        reference = reference.to_undirected() if forwards else reference.reverse()
    distances = nx.single_source_shortest_path_length(reference, 0)
    ends = db.run(f"MATCH (a){arrow.format('*')}(b) WHERE id(a) = 0 RETURN DISTINCT id(b)").value()
    assert sorted(ends) == sorted(distances)
    assert [distances[end] for end in ends if end] == sorted(distances.values())[1:]


def test_a_limit_ends_a_search_among_countless_trails():
    db = stored(Graph.of(nx.complete_graph(30)))
    assert len(db.run("MATCH p = (a)-[*]-(b) RETURN length(p) LIMIT 100").value()) == 100


@given(graphs(min_nodes=1, max_nodes=6), st.integers(0, 1), st.integers(1, 4))
def test_distinct_ends_are_those_of_every_trail(graph, least, most):
    db = stored(graph._replace(edges=graph.edges[:8]))
    for arrow in ARROWS:
        pattern = f"MATCH (a){arrow.format(f'*{least}..{most}')}(b) "
        every = db.run(pattern + "RETURN id(a), id(b)")
        assert sorted(db.run(pattern + "RETURN DISTINCT id(a), id(b)")) == sorted(set(every))


@pytest.mark.parametrize("match", ["MATCH", "OPTIONAL MATCH", "MATCH p ="])
def test_a_search_from_the_far_end_does_not_list_every_trail(match):
    reference = nx.gnm_random_graph(80, 400, seed=4, directed=True)
    reference.add_edges_from([(80, 81), (3, 80)])
    db = stored(Graph.of(reference))
    db.run("MATCH (n) SET n.k = id(n)")
    query = f"{match} (a)-[*]->(b {{k: 80}}) RETURN DISTINCT a.k"
    assert db.run(query).value() == sorted(nx.ancestors(reference, 80))


@given(graphs(min_nodes=2, max_nodes=6), st.sampled_from(list(ARROWS)), st.integers(0, 1))
def test_distinct_pairs_from_the_far_end_are_those_of_every_trail(graph, arrow, least):
    graph = graph._replace(edges=graph.edges[:8])
    db = stored(graph)
    db.run("MATCH (n) SET n.k = id(n) % 2")
    query = f"MATCH (a){arrow.format(f'*{least}..3')}(b {{k: 1}}) RETURN DISTINCT id(a), id(b)"
    pairs = {
        (start, end)
        for start in range(graph.node_count)
        for trail, end in trails(graph, start, arrow, 3)
        if end % 2 and len(trail) >= least
    }
    assert list(map(tuple, db.run(query).values())) == sorted(pairs)


def test_reachability_does_not_list_every_trail():
    db = stored(Graph.of(nx.disjoint_union(nx.complete_graph(30), nx.empty_graph(1))))
    assert db.run(f"{ENDS} RETURN EXISTS {{ (a)-[*]-(b) }}", a=0, b=30).value() == [False]
    assert db.run("MATCH (a)-[*]-(b) WHERE id(a) = 0 RETURN count(DISTINCT b)").value() == [30]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("OPTIONAL MATCH (a)-[r*]-(b) RETURN count(DISTINCT b)", 30),
        ("OPTIONAL MATCH p = (a)-[*]-(b) OPTIONAL MATCH (b)--(c) RETURN count(DISTINCT c)", 30),
        ("MATCH (a) ((x)-->(y) WHERE id(y) > id(x))+ (b) RETURN count(DISTINCT b)", 29),
        ("CALL (a) { MATCH (a)-[*]-(b) RETURN b } RETURN count(DISTINCT b)", 30),
        ("MATCH p = (a)-[*]-() WHERE all(n IN nodes(p) WHERE id(n) < 3) RETURN count(p)", 6),
        (
            "MATCH p = (a)-[*]-() WHERE none(r IN relationships(p) WHERE id(r) > 1) "
            "RETURN count(p)",
            2,
        ),
        (
            "MATCH p = (a)-[*]-(b) WHERE all(n IN nodes(p) WHERE id(n) < 20) "
            "RETURN count(DISTINCT b)",
            20,
        ),
        ("MATCH (a)-[r*3]->() WITH r LIMIT 1 MATCH ()-[r*]-() RETURN count(*)", 1),
    ],
)
def test_trails_that_cannot_matter_are_not_listed(query, expected):
    db = stored(Graph.of(nx.complete_graph(30)))
    assert db.run(f"MATCH (a) WHERE id(a) = 0 {query}").value() == [expected]


@given(
    graphs(min_nodes=2, max_nodes=5),
    st.sampled_from(["(a)-[*0..2]-()", "(a)-->()<-[*..2]-()", "(a)-[*0..1]->()-[*2]-()"]),
    st.sampled_from(["all", "none"]),
    st.sampled_from(["nodes", "relationships"]),
    st.sampled_from(["id(x) <> 1", "id(x) > id(a)", "x.w > 1", "id(x) = length(p)"]),
)
def test_a_test_of_a_whole_path_holds_for_its_parts(graph, pattern, kind, items, test):
    db, condition = stored(graph), f"{kind}(x IN {items}(p) WHERE {test})"
    both = db.run(f"MATCH p = {pattern} RETURN p, {condition}").values()
    found = db.run(f"MATCH p = {pattern} WHERE {condition} RETURN p").value()
    assert found == [path for path, holds in both if holds]


def test_a_deleted_node_starts_no_path(db):
    assert db.run("CREATE (a) DELETE a WITH a MATCH (a)-[*0..1]-(b) RETURN b").value() == []


CONDITIONS = {
    "true": lambda weights: True,
    "all(x IN relationships(p) WHERE x.w > 1)": lambda weights: min(weights) > 1,
    "length(p) > 1": lambda weights: len(weights) > 1,
}


@given(
    graphs(min_nodes=2, max_nodes=6),
    st.sampled_from(list(ARROWS)),
    st.sampled_from(list(CONDITIONS)),
)
def test_shortest_paths_are_the_shortest_that_pass_the_condition(graph, arrow, condition):
    passing = [
        trail
        for trail, end in trails(graph, 0, arrow, 3)
        if end == 1 and CONDITIONS[condition]([graph.edges[number][2] for number in trail])
    ]
    shortest = sorted(trail for trail in passing if len(trail) == min(map(len, passing)))
    db = stored(graph)
    pattern = f"(a){arrow.format('*..3')}(b)"
    query = f"{ENDS} MATCH p = FIND({pattern}) WHERE {condition} RETURN [x IN r | id(x)]"
    assert sorted(db.run(query.replace("FIND", "allShortestPaths"), a=0, b=1).value()) == shortest
    one = db.run(query.replace("FIND", "shortestPath"), a=0, b=1).value()
    assert len(one) == min(len(shortest), 1)
    assert all(trail in shortest for trail in one)


@pytest.mark.parametrize(
    "reference", [nx.gnm_random_graph(3000, 9000, seed=1), nx.path_graph(1500)]
)
def test_shortest_path_lengths_on_larger_graphs(reference):
    db = stored(Graph.of(reference))
    for target in (1, 77, 1499):
        path = db.run(f"{ENDS} RETURN shortestPath((a)-[*]-(b))", a=0, b=target).single()[0]
        assert len(path) == nx.shortest_path_length(reference, 0, target)
        assert nx.is_path(reference, [node.id for node in path.nodes])
