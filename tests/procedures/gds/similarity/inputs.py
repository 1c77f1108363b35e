"""Projections with given node properties, and a graph whose groups are known."""

import networkx as nx
import numpy as np
from scipy.cluster.vq import kmeans2

from tests.graphs import Graph

GROUPS, GROUP_SIZE = 4, 60


def project_properties(db, **columns):
    """Node i gets the i-th value of each column."""
    lists = [c.tolist() if isinstance(c, np.ndarray) else c for c in columns.values()]
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]
    settings = ", ".join(f"{key}: row.{key}" for key in columns)
    db.run(f"UNWIND $rows AS row CREATE (:N {{{settings}}})", rows=rows)
    db.run("CALL gds.graph.project('g', 'N', '*', {nodeProperties: $keys})", keys=list(columns))


def project_planted(db):
    planted = nx.planted_partition_graph(GROUPS, GROUP_SIZE, 0.25, 0.01, seed=1)
    Graph.of(planted).project(db, undirected=True)


def embed(db, name, **config):
    query = f"CALL gds.{name}.stream('g', $config) YIELD embedding"
    return np.array([row[0] for row in db.run(query, config=config).values()])


def recovered(embedding):
    """The normalised mutual information of the planted groups and the best of ten k-means."""
    points = embedding / np.linalg.norm(embedding, axis=1, keepdims=True)
    runs = [kmeans2(points, GROUPS, minit="++", seed=seed) for seed in range(10)]
    found = min(runs, key=lambda run: ((points - run[0][run[1]]) ** 2).sum())[1]
    joint = np.histogram2d(found, np.arange(len(found)) // GROUP_SIZE, GROUPS)[0] / len(found)
    both, *each = (
        -(p[p > 0] * np.log(p[p > 0])).sum() for p in (joint, joint.sum(0), joint.sum(1))
    )
    return 2 * (sum(each) - both) / sum(each)
