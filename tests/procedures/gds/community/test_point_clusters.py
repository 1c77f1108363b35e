"""k-means and HDBSCAN against scikit-learn and the definitions."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn import cluster, datasets, metrics

import minigds
from minigds.errors import LimitError, ProcedureError
from minigds.kernels.community.kmeans import lloyd
from minigds.kernels.runtime.workers import Workers
from tests.procedures.gds.similarity.inputs import (
    GROUP_SIZE,
    GROUPS,
    project_planted,
    project_properties,
)


def stream(db, name, **config):
    result = db.run(f"CALL gds.{name}.stream('g', $c)", c={"nodeProperty": "p"} | config)
    return [np.array(result.value(key)) for key in result.keys()[1:]]


def blobs(count, width, seed=0):
    return datasets.make_blobs(count, width, centers=4, random_state=seed)[0]


@pytest.mark.parametrize(("width", "shift"), [(1, 0), (2, 1e9), (7, 0), (11, 0), (12, 1e9)])
def test_kmeans_agrees_with_scikit_learn(db, both_ways, width, shift):
    points = blobs(90, width)
    project_properties(db, p=points + shift)
    config = {"k": 5, "seedCentroids": (points[:5] + shift).tolist(), "deltaThreshold": 0}
    labels, distances, scores = stream(
        db, "kmeans", maxIterations=99, computeSilhouette=True, **config
    )
    peer = cluster.KMeans(5, init=points[:5], tol=0).fit(points)
    assert labels.tolist() == peer.labels_.tolist()
    assert distances == pytest.approx(peer.transform(points).min(axis=1), abs=1e-5)
    assert scores == pytest.approx(metrics.silhouette_samples(points, labels), abs=1e-5)


def test_kmeans_recovers_planted_groups_from_fastrp(db):
    project_planted(db)
    db.run("CALL gds.fastRP.mutate('g', {embeddingDimension: 64, mutateProperty: 'p'})")
    for sampler in "uniform", "kmeans++":
        labels, *_ = stream(db, "kmeans", k=GROUPS, numberOfRestarts=10, initialSampler=sampler)
        truth = np.arange(len(labels)) // GROUP_SIZE
        assert metrics.normalized_mutual_info_score(truth, labels) >= 0.9


def test_kmeans_with_few_distinct_points(db):
    project_properties(db, p=[[1, 1], [1, 1], [2, 3]])
    assert stream(db, "kmeans")[0].tolist() == [0, 1, 2]
    labels, distances, scores = stream(
        db, "kmeans", k=3, initialSampler="KMEANSPP", computeSilhouette=True
    )
    assert labels[0] == labels[1] != labels[2]
    assert (distances.tolist(), scores.tolist()) == ([0, 0, 0], [1, 1, 0])


@pytest.mark.parametrize(
    ("value", "config", "error", "words"),
    [
        (1.0, {"k": 10**12}, LimitError, "`k` is"),
        (1.0, {"numberOfRestarts": 10**12}, LimitError, "numberOfRestarts"),
        (1.0, {"seedCentroids": [[1, 2]]}, ProcedureError, "Incorrect number"),
        (1.0, {"k": 1, "seedCentroids": [[1]]}, ProcedureError, "must have 2 values"),
        (np.nan, {}, ProcedureError, "Node 1 has"),
        (1e200, {}, ProcedureError, "Node 1 has"),
    ],
)
def test_kmeans_refusals(db, value, config, error, words):
    project_properties(db, p=[[0.0, 0.0], [0.0, value]])
    with pytest.raises(error, match=words):
        stream(db, "kmeans", **config)


def hdbscan_by_definition(points, samples, min_size):
    distances = cdist(points, points)
    cores = np.sort(distances)[:, min(samples, len(points) - 1)]
    links = np.maximum(distances, np.maximum.outer(cores, cores))

    def best(members, birth):
        alive, stability, parts = members, 0.0, [members]
        while len(parts) == 1:
            alive = parts[0]
            own = links[np.ix_(alive, alive)]
            for level in np.unique(own)[::-1]:
                count, pieces = connected_components(own < level)
                if count > 1 or len(alive) == 1:
                    break
            parts = [alive[pieces == piece] for piece in range(count)]
            parts = [p for p in parts if len(p) >= min_size and cores[p[0]] < level]
            density = 1 / level if level else np.inf
            stability += (len(alive) - (len(parts[0]) if len(parts) == 1 else 0)) * (
                density - birth
            )
        below = [best(part, density) for part in parts]
        total = sum(score for score, _ in below)
        if total > stability * (1 + 1e-12):
            return total, [found for _, clusters in below for found in clusters]
        return stability, [members]

    labels = np.full(len(points), -1)
    for number, members in enumerate(sorted(best(np.arange(len(points)), 0)[1], key=min)):
        labels[members] = number
    return labels.tolist()


@pytest.mark.parametrize(
    ("count", "width", "samples", "min_size", "rounded"),
    [(1, 2, 3, 1, 0), (4, 2, 10, 2, 0), (30, 2, 1, 1, 0), (70, 2, 2, 3, 1), (70, 1, 3, 4, 1)],
)
def test_hdbscan_follows_its_definition(db, both_ways, count, width, samples, min_size, rounded):
    points = blobs(count, width).round(0 if rounded else 9)
    project_properties(db, p=points)
    (labels,) = stream(db, "hdbscan", samples=samples, minClusterSize=min_size)
    assert labels.tolist() == hdbscan_by_definition(points, samples, min_size)


@pytest.mark.parametrize("width", [2, 12])
def test_larger_inputs_at_any_concurrency(width):
    points = blobs(3000, width, seed=1)
    with minigds.connect() as db:
        project_properties(db, p=points)
        for name in "kmeans", "hdbscan":
            one, many = (stream(db, name, concurrency=threads) for threads in (1, 4))
            assert np.array_equal(one, many)
        # With one sample few links tie, and scikit-learn cuts tied ones in turn.
        (labels,) = stream(db, "hdbscan", samples=1, minClusterSize=15)
    peer = cluster.HDBSCAN(15, min_samples=2, allow_single_cluster=True, copy=True).fit_predict(
        points
    )
    assert metrics.adjusted_rand_score(peer, labels) == 1


@pytest.mark.parametrize(("k", "scale"), [(1, 1), (9, 1), (9, 1e25), (9, 1e-25)])
def test_shortcuts_for_wide_points_change_no_label(k, scale):
    points = (np.random.default_rng(1).normal(size=(3000, 16)) * scale).astype(np.float32)
    start = centroids = points[:k].astype(float)
    for _ in range(25):
        labels = cdist(points, centroids).argmin(axis=1)
        centroids = np.array([points[labels == c].mean(axis=0, dtype=float) for c in range(k)])
    found = lloyd(points, start, 25, 0, Workers(2, work=1e9))
    assert np.array_equal(found[0], labels)
    np.testing.assert_allclose(found[1], centroids, rtol=1e-9)
