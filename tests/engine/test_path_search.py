"""Quantified path patterns, selectors and match modes, against a brute-force enumerator."""

import random
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import networkx as nx
import pytest

import minigds
from minigds.engine.operators.paths import product_graph, search, shortest, trail_levels
from minigds.kernels.paths import levels, resumable
from minigds.kernels.runtime.workers import Workers
from minigds.procedures.apoc import path_expansion
from tests.engine.path_patterns import Edge, Pattern, lengths, random_edges
from tests.seeds import seeds


def stored(node_count, edges, **settings):
    db = minigds.connect(timeout=60, **settings)
    db.run("UNWIND range(0, $n - 1) AS i CREATE ({id: i, k: i % 3})", n=node_count)
    db.run("MATCH (n) WHERE n.id % 2 = 0 SET n:A")
    db.run(
        "UNWIND $edges AS e MATCH (a {id: e[1]}), (b {id: e[2]}) "
        "CREATE (a)-[:$(e[3]) {id: e[0], w: e[4]}]->(b)",
        edges=[[number, *edge] for number, edge in enumerate(edges)],
    )
    return db


def of_networkx(graph):
    return stored(len(graph), [Edge(a, b, "R", 1) for a, b in graph.edges()])


def check_random_patterns(seed, count):
    rng = random.Random(seed)
    node_count = rng.randint(2, 5)
    edges = random_edges(rng, node_count)
    db = stored(node_count, edges)
    for pattern in (Pattern(rng) for _ in range(count)):
        query, every = pattern.query(), list(pattern.matches(node_count, edges))
        rows = db.run(query).values()
        assert Counter(map(repr, rows)) <= Counter(map(repr, every)), (query, edges)
        expected = pattern.lengths_selected(every) if pattern.selector else lengths(every)
        assert lengths(rows) == expected, (query, edges)


@pytest.fixture
def grudging(monkeypatch):
    """The search acts as on a large graph: it pauses, loads and grows its arrays all the time."""
    monkeypatch.setattr(product_graph, "_LOAD_COST", 0)
    monkeypatch.setattr(product_graph, "_FIRST_READ_AHEAD", 1)
    monkeypatch.setattr(search, "_LARGEST_BUDGET", 7)
    monkeypatch.setattr(search, "_FIRST_VERTICES", 1)
    monkeypatch.setattr(search, "_FIRST_MATCHES", 1)
    monkeypatch.setattr(shortest, "_PAIR_COST", -(10**9))
    monkeypatch.setattr(shortest, "_MANY_GOALS", 1)


@pytest.mark.parametrize("seed", seeds(10))
def test_random_patterns_give_what_brute_force_does(seed):
    check_random_patterns(seed, 10)


@pytest.mark.parametrize("seed", seeds(6))
def test_a_search_that_is_always_interrupted_gives_the_same(grudging, seed):
    check_random_patterns(1000 + seed, 10)


def test_compiled_kernels_give_the_same(monkeypatch):
    monkeypatch.setattr(Workers, "force_compiled", True)
    check_random_patterns(0, 20)


@pytest.mark.parametrize("arrow", ["-[*]->", "-[*]-", "<-[*..3]-"])
@pytest.mark.parametrize("function", ["shortestPath", "allShortestPaths"])
def test_one_search_for_all_targets_chooses_the_paths_that_each_pair_does(arrow, function):
    db = of_networkx(nx.gnm_random_graph(100, 260, seed=1, directed=True))
    match = f"MATCH p = {function}((a){arrow}(b)) RETURN b.id, [r IN relationships(p) | r.id]"
    together = db.run(f"MATCH (a {{id: 0}}) {match}").values()
    pair = f"MATCH (a {{id: 0}}), (b {{id: $b}}) {match}"
    assert together
    assert together == [row for b in range(100) for row in db.run(pair, b=b).values()]


def test_shortest_paths_from_all_to_one_and_the_next_shortest():
    graph = nx.random_regular_graph(4, 300, seed=2)
    db, distances = of_networkx(graph), nx.shortest_path_length(graph, 7)
    query = "MATCH p = ANY SHORTEST (a)--*(b {id: 7}) RETURN a.id, length(p)"
    assert dict(db.run(query).values()) == distances
    # No trail this short visits a node twice.
    paths = nx.shortest_simple_paths(graph, 7, 11)
    query = "MATCH p = SHORTEST 4 ({id: 7})--+({id: 11}) RETURN length(p)"
    assert db.run(query).value() == [len(next(paths)) - 1 for _ in range(4)]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("ANY SHORTEST (a {id: 22})--+(a)", []),
        ("SHORTEST 3 ({id: 22})--+({id: 20})", [2]),
        ("ALL SHORTEST ({id: 22})--{4,}({id: 21})", []),
    ],
)
def test_a_bridge_that_a_trail_has_crossed_ends_the_search(pattern, expected):
    db = of_networkx(nx.lollipop_graph(20, 3))
    assert db.run(f"MATCH p = {pattern} RETURN length(p)").value() == expected


def test_paths_that_nothing_reads_are_not_listed():
    graph = nx.path_graph(6000, nx.DiGraph)
    db = stored(6000, [Edge(a, b, "R", 1) for a, b in graph.edges], memory_limit=1 << 25)
    match = "MATCH p = ({id: 0})-[*]->(b) "
    assert db.run(match + "RETURN sum(length(p))").value() == [6000 * 5999 // 2]
    (nodes,) = db.run(match + "WHERE NOT (b)-->() RETURN [n IN nodes(p) | n.id]").value()
    assert nodes == list(graph)


def test_a_condition_is_not_tested_where_the_search_never_comes():
    db = stored(4, [Edge(0, 1, "R", 1), Edge(2, 3, "R", 0)])
    assert db.run("MATCH ({id: 0})-[r WHERE 1 / r.w = 1]->+(b) RETURN b.id").value() == [1]


def test_the_number_of_paths_may_be_a_parameter():
    db, query = of_networkx(nx.cycle_graph(4)), "MATCH SHORTEST $k ({id: 0})--+({id: 2}) RETURN 1"
    assert [len(db.run(query, k=k).values()) for k in (1, 2, 3)] == [1, 2, 2]
    with pytest.raises(minigds.Error, match="positive integer"):
        db.run(query, k=0)


@pytest.mark.parametrize("seed", seeds(5))
def test_the_rules_change_neither_the_paths_chosen_nor_their_order(seed):
    rng = random.Random(seed)
    db = stored(4, random_edges(rng, 4))
    plain = replace(db.shared.settings, optimise=False, batch_size=3)
    for query in (Pattern(rng).query() for _ in range(8)):
        assert db.run(query).values() == db.execute(query, {}, settings=plain).values(), query


def by_levels(monkeypatch):
    monkeypatch.setattr(Workers, "force_compiled", False)
    monkeypatch.setattr(levels, "WIDE", 1)
    monkeypatch.setattr(resumable, "SLICE", 2)
    monkeypatch.setattr(search, "_RECORDS_PER_STEP", 2)


@pytest.mark.parametrize("seed", seeds(6))
def test_numpy_levels_give_what_brute_force_does(monkeypatch, request, seed):
    by_levels(monkeypatch)
    if seed % 2:
        request.getfixturevalue("grudging")
        monkeypatch.setattr(trail_levels, "_MOST_RECORDS", 12)
    check_random_patterns(2000 + seed, 10)


@pytest.mark.parametrize("seed", seeds(3))
def test_numpy_levels_give_the_kernels_rows_in_their_order(monkeypatch, seed):
    rng = random.Random(seed)
    db, ids = stored(25, random_edges(rng, 25) + random_edges(rng, 25)), "relationships(p)"
    queries = [
        query.replace("~", arrow)
        for arrow in ("-", "->")
        for query in (
            "MATCH (a)-[*1..4]~(b) RETURN DISTINCT a.id, b.id",
            "MATCH (a)-[* {w: 1}]~(b) RETURN DISTINCT a.id, b.id",
            f"MATCH p = (a {{k: 0}})-[*0..3]~() RETURN [r IN {ids} | id(r)]",
            f"MATCH p = (a)-[:R*2..4]~(a) RETURN [r IN {ids} | id(r)]",
            f"MATCH p = shortestPath(({{id: 1}})-[*]~(b)) RETURN [r IN {ids} | id(r)]",
            f"MATCH p = SHORTEST 2 ({{id: 1}})-~+()-[:S]-({{id: 2}}) RETURN [r IN {ids} | id(r)]",
            "MATCH (a {id: 1}) CALL apoc.path.spanningTree(a, {}) YIELD path AS p "
            f"RETURN [r IN {ids} | id(r)]",
        )
    ]
    by_levels(monkeypatch)
    monkeypatch.setattr(trail_levels, "_MOST_RECORDS", rng.choice([60, 10**6]))
    found = [db.run(query).values() for query in queries]
    monkeypatch.setattr(levels, "WIDE", 10**9)
    monkeypatch.setattr(trail_levels, "_MOST_RECORDS", 0)
    for query, rows in zip(queries, found, strict=True):
        assert rows == db.run(query).values(), query


def test_searches_of_a_few_hundred_thousand_steps_do_not_wait_for_numba():
    script = """
import sys, minigds
from minigds.kernels.runtime import jit
jit._PATIENCE_SECONDS = 60
db = minigds.connect()
db.run("UNWIND range(0, 59) AS i CREATE ({id: i})")
db.run("MATCH (a), (b) WHERE a <> b CREATE (a)-[:R]->(b)")
print(db.run("MATCH ({id: 0})-[*..3]->(b) RETURN count(b)").value())
print(db.run("MATCH (a)-[*]->(b) WITH DISTINCT a, b RETURN count(*)").value())
print("numba" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == [f"[{59 + 59**2 + 59**3 - 59}]", "[3600]", "False"]


def test_simple_paths_are_sought_only_where_the_end_is_near_enough():
    graph = nx.random_regular_graph(8, 1000, seed=3)  # 130,000 paths of up to six from each node
    db = stored(1000, [Edge(a, b, "R", 1) for a, b in graph.edges], memory_limit=1 << 23)
    found = db.run(
        "MATCH (a {id: 0}), (b {id: 1}) CALL apoc.algo.allSimplePaths(a, b, '', 6) YIELD path "
        "RETURN [n IN nodes(path) | n.id]"
    )
    assert sorted(found.value()) == sorted(nx.all_simple_paths(graph, 0, 1, 6))


@pytest.mark.parametrize("seed", seeds(4))
def test_distances_to_the_end_nodes_change_no_expansion(monkeypatch, seed):
    rng = random.Random(seed)
    db = stored(8, random_edges(rng, 8) + random_edges(rng, 8))
    query = "CALL apoc.path.expandConfig(0, $config) YIELD path RETURN relationships(path)"
    for _ in range(8):
        config = {
            rng.choice(["endNodes", "terminatorNodes"]): rng.sample(range(8), 2),
            "uniqueness": rng.choice(["NODE_PATH", "NONE", "NODE_LEVEL"]),
            "relationshipFilter": rng.choice(["", "R>|S", "R,<S|R"]),
            "labelFilter": rng.choice(["", "", "*,-A"]),
            "minLevel": rng.randrange(3),
            "maxLevel": 4,
            "bfs": rng.random() < 0.5,
        }
        monkeypatch.setattr(path_expansion, "_UNGUIDED_RECORDS", 10**9)
        expected = db.run(query, config=config).values()
        monkeypatch.setattr(path_expansion, "_UNGUIDED_RECORDS", 0)
        assert db.run(query, config=config).values() == expected, config


@pytest.mark.parametrize(
    "search",
    [
        "MATCH (a)-[*]-(b)",
        "MATCH p = shortestPath((a)-[*]-(b)) WHERE length(p) > 500",
        "CALL apoc.path.expandConfig(a, {}) YIELD path",
        "CALL apoc.algo.allSimplePaths(a, b, '', 20) YIELD path",
    ],
)
def test_an_exponential_search_keeps_the_time_out(search):
    db = of_networkx(nx.complete_graph(14))
    query = f"MATCH (a {{id: 0}}), (b {{id: 1}}) {search} RETURN count(*)"
    with pytest.raises(minigds.Error, match="time-out"):
        db.execute(query, {}, settings=replace(db.shared.settings, timeout=0.05))


def test_a_limit_ends_an_exponential_search_before_its_levels_grow(monkeypatch):
    monkeypatch.setattr(Workers, "force_compiled", False)
    db, sizes, arcs_from = of_networkx(nx.complete_graph(8)), [], trail_levels.arcs_from
    monkeypatch.setattr(
        trail_levels, "arcs_from", lambda *own: sizes.append(own[1].sum()) or arcs_from(*own)
    )
    assert len(db.run("MATCH ({id: 0})-[*..12]-(b) RETURN b.id LIMIT 100").values()) == 100
    assert 0 < sum(sizes) < 20_000
