from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import minigds
from minigds.kernels.similarity import inverted_file, nearest_neighbours
from tests.procedures.gds.similarity.inputs import project_properties


def all_scores(values, metric):
    if metric in ("JACCARD", "OVERLAP"):
        bags = [Counter(row) for row in values]
        shared = np.array([[(a & b).total() for b in bags] for a in bags])
        sizes = np.array([len(row) for row in values])
        divisor = np.add.outer(sizes, sizes) - shared
        return shared / np.maximum(
            divisor if metric == "JACCARD" else np.minimum.outer(sizes, sizes), 1
        )
    values = np.reshape(values, (len(values), -1))
    if metric in ("DEFAULT", "EUCLIDEAN"):
        return 1 / (1 + cdist(values, values))
    distances = cdist(values, values, "cosine" if metric == "COSINE" else "correlation")
    return np.nan_to_num(1 - distances / 2)


def some_values(metric, count):
    """With ties, copies, and rows that have no direction."""
    random = np.random.default_rng(1)
    if metric in ("JACCARD", "OVERLAP"):
        return [random.integers(-4, 60, (row + 1) % 6).tolist() for row in range(count)]
    if metric == "DEFAULT":
        return random.integers(count // 3, size=count)
    values = random.normal(size=(count, 20)) + 1000 * (metric == "EUCLIDEAN")
    values[5:15], values[20:23] = values[5], 0
    return values


def search(db, metrics, **config):
    query = "CALL gds.knn.filtered.stream('g', $config)"
    rows = np.array(db.run(query, config={"nodeProperties": metrics, **config}).values())
    return rows[:, 0].astype(int), rows[:, 1].astype(int), rows[:, 2]


def recall(scores, found, sources, targets, count):
    """Also checks that each source has its count of distinct targets, rightly scored."""
    first, second, reported = found
    assert first.tolist() == np.repeat(sources, count).tolist()
    assert len(set(zip(first, second, strict=True))) == len(first)
    assert np.isin(second, targets).all() and (first != second).all()
    np.testing.assert_allclose(reported, scores[first, second], atol=1e-12)
    np.fill_diagonal(scores, -1)
    bars = -np.partition(-scores[np.ix_(sources, targets)], count - 1)[:, count - 1]
    return (reported >= bars.repeat(count) - 1e-12).mean()


@pytest.mark.parametrize("few_steps", [0, 10**9], ids=["indexed", "every pair"])
@pytest.mark.parametrize(
    "metric", ["DEFAULT", "JACCARD", "OVERLAP", "COSINE", "PEARSON", "EUCLIDEAN"]
)
def test_exact_searches_match_brute_force(db, both_ways, monkeypatch, metric, few_steps):
    monkeypatch.setattr(nearest_neighbours, "FEW_STEPS", few_steps)
    values = some_values(metric, 45)
    project_properties(db, p=values)
    sources, targets = list(range(35)), list(range(3, 45))
    found = search(db, {"p": metric}, topK=4, sourceNodeFilter=sources, targetNodeFilter=targets)
    scores = all_scores(values, metric)
    assert recall(scores, found, sources, targets, 4) == 1
    best = np.argsort(-scores[np.ix_(sources, targets)].round(12), kind="stable")[:, :4] + 3
    assert found[1].tolist() == best.ravel().tolist()


@pytest.mark.parametrize("metric", ["COSINE", "EUCLIDEAN"])
@pytest.mark.parametrize("spread", [0.6, 1.5, 100], ids=["clusters", "blurred", "noise"])
def test_approximate_vector_search_keeps_its_recall(db, monkeypatch, metric, spread):
    monkeypatch.setattr(inverted_file, "EXACT_NODES", 100)
    random, nodes = np.random.default_rng(2), np.arange(2500)
    values = random.normal(size=(50, 20))[nodes % 50] + spread * random.normal(size=(2500, 20))
    project_properties(db, p=values)
    found = search(db, {"p": metric})
    assert recall(all_scores(values, metric), found, nodes, nodes, 10) >= 0.95
    assert (found[1] == search(db, {"p": metric}, concurrency=1)[1]).all()
    filtered = search(db, {"p": metric}, targetNodeFilter=nodes[:1200].tolist())
    assert recall(all_scores(values, metric), filtered, nodes, nodes[:1200], 10) >= 0.95
    stats = db.run("CALL gds.knn.stats('g', {nodeProperties: {p: $m}})", m=metric).single()
    assert spread > 1 or stats["nodePairsConsidered"] < 2500**2 / 5


@pytest.mark.parametrize("metric", ["COSINE", "EUCLIDEAN"])
def test_few_dimensions_are_searched_exactly(db, metric):
    values, nodes = np.random.default_rng(5).normal(size=(2000, 3)), np.arange(2000)
    values[:40] = 0
    project_properties(db, p=values)
    assert recall(all_scores(values, metric), search(db, {"p": metric}), nodes, nodes, 10) == 1


@pytest.mark.parametrize(("metric", "far"), [("COSINE", 1e3), ("EUCLIDEAN", 1e10)])
@pytest.mark.parametrize("source_count", [100, 600])
def test_tight_clusters_far_apart_are_searched_exactly(db, monkeypatch, metric, far, source_count):
    monkeypatch.setattr(nearest_neighbours, "FEW_STEPS", 0)
    random, nodes = np.random.default_rng(6), np.arange(600)
    values = far * random.normal(size=(4, 20))[nodes % 4] + random.normal(size=(600, 20))
    project_properties(db, p=values)
    found = search(db, {"p": metric}, sourceNodeFilter=nodes[:source_count].tolist())
    assert recall(all_scores(values, metric), found, nodes[:source_count], nodes, 10) == 1


@pytest.mark.parametrize("seed", range(8))
def test_the_tree_gives_what_comparing_every_pair_does(db, both_ways, monkeypatch, seed):
    """To the last bit and tie, with short and long rankings, copies, and values that score 0."""
    random, count = np.random.default_rng(seed), [70, 150][seed % 2]
    odd = random.choice([np.nan, np.inf, -np.inf, 1e300, 0.5, 0.25, 7], count)
    values = {"a": random.integers(4, size=count), "b": odd, "c": random.normal(size=(count, 3))}
    project_properties(db, **values)
    metrics = [
        {key: "EUCLIDEAN"} if key == "c" else key
        for key in ["a", "b", "c", "ab", "bc", "ac", "abc", "a"][seed]
    ]
    config = {"topK": [5, 33][seed % 2], "targetNodeFilter": list(range(3, count))}
    config["sourceNodeFilter"], answers = list(range(20)), []
    for few_steps in (0, 10**9):
        monkeypatch.setattr(nearest_neighbours, "FEW_STEPS", few_steps)
        answers.append(np.array(search(db, metrics, **config)).tolist())
    assert answers[0] == answers[1]
    assert (np.diff(np.reshape(answers[0][2], (20, -1))) <= 0).all()


def test_descent_keeps_its_recall_on_several_properties(db):
    random, nodes = np.random.default_rng(3), np.arange(3000)
    place, age = random.normal(size=(3000, 3)), random.normal(size=3000)
    project_properties(db, place=place, age=age)
    metrics, config = (
        [{"place": "cosine"}, "age"],
        {"topK": 5, "targetNodeFilter": list(range(2800))},
    )
    found = search(db, metrics, **config)
    scores = (all_scores(place, "COSINE") + all_scores(age, "DEFAULT")) / 2
    assert 0.95 <= recall(scores, found, nodes, nodes[:2800], 5) < 1
    assert (found[1] == search(db, metrics, concurrency=1, **config)[1]).all()


def test_descent_is_the_same_uncompiled(db, monkeypatch):
    for name, value in {"FEW_STEPS": 0, "EXACT_SOURCES": 0, "_DESCENT_PAIRS": 0}.items():
        monkeypatch.setattr(nearest_neighbours, name, value)
    monkeypatch.setattr(nearest_neighbours, "TREE_WIDTH", 0)
    random, answers = np.random.default_rng(4), []
    project_properties(db, a=random.random(60), b=random.random(60))
    for compiled in (False, True):
        monkeypatch.setattr("minigds.kernels.runtime.workers.Workers.force_compiled", compiled)
        answers.append(np.array(search(db, ["a", "b"], topK=2)).tolist())
    assert answers[0] == answers[1]


def test_an_absurd_top_k_gives_every_pair_and_an_empty_filter_is_no_filter(db):
    project_properties(db, p=[1, 2, 4])
    assert len(search(db, "p", topK=2**62)[0]) == 6
    for key in ("sourceNodeFilter", "targetNodeFilter"):
        query = f"CALL gds.knn.filtered.stream('g', {{nodeProperties: 'p', {key}: []}})"
        assert len(db.run(query).values()) == 6


@pytest.mark.parametrize(
    ("values", "metrics", "message"),
    [
        ([1, None], "p", "Node 1 has no value for `p`"),
        ([[1.0], [1.0, 2.0]], "p", "node 0 has 1 values and node 1 has 2"),
        ([[1], [2]], {"p": "COSINE"}, "not supported for `p`, which holds lists of integers"),
        ([1, 2], "q", "`q` not found"),
        ([1, 2], [], "must not be empty"),
        ([1, 2], [3], "takes property names"),
    ],
)
def test_refusals(db, values, metrics, message):
    project_properties(db, p=values)
    with pytest.raises(minigds.Error, match=message):
        search(db, metrics)
