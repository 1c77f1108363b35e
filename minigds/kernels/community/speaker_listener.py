"""Speaker-listener label propagation."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.jit import Array, edges, kernel
from minigds.kernels.runtime.workers import PerThread, Workers, balanced_ranges
from minigds.kernels.structures.adjacency import Adjacency, weight_at


def speaker_listener(incoming: Adjacency, rounds: int, workers: Workers) -> Array:
    """The labels that each node has heard, as a row for each node. The first is its own number.

    In a round every node says one label from its memory at random, and then remembers the one
    that its speakers said most. Cost: O(rounds * (n + m)) time, O(rounds * n) space.
    Paper: Xie, Szymanski and Liu, "SLPA: Uncovering Overlapping Communities in Social Networks
    via a Speaker-listener Interaction Dynamic Process", 2011.
    """
    node_count = incoming.node_count
    workers.expect(rounds * (node_count + len(incoming.targets)))
    random, nodes = np.random.default_rng(0), np.arange(node_count)
    memory = np.empty((rounds, node_count), np.uint32)
    memory[:1] = nodes
    ranges, votes = balanced_ranges(incoming.offsets, 16), PerThread(lambda: np.zeros(node_count))
    for done in range(1, rounds):
        workers.progress(done / rounds)
        said = memory[random.integers(done, size=node_count), nodes]
        ties = random.integers(1 << 31, size=node_count, dtype=np.uint32)
        workers.map(_listen, ranges, incoming, said, ties, votes, memory[done])
    return memory.T


def frequent_labels(memory: Array, share: float) -> tuple[Array, Array]:
    """The labels that fill more than this share of each row: how many, and all of them in order."""
    width = memory.shape[1]
    rare = int(np.count_nonzero(np.arange(1, width + 1) / max(width, 1) <= share))
    ordered = memory.copy(order="C")
    ordered.sort()
    starts = ordered[:, : width - rare]
    kept = starts == ordered[:, rare:]
    kept[:, 1:] &= starts[:, 1:] != starts[:, :-1]
    return kept.sum(axis=1), starts[kept]


@kernel
def _listen(
    start: int, stop: int, incoming: Adjacency, said: Array, ties: Array, votes: Array, heard: Array
) -> None:
    offsets, speakers, weights = incoming
    for node in range(start, stop):
        for edge in edges(offsets, node):
            votes[said[speakers[edge]]] += weight_at(weights, edge)
        best, most = said[node], 0.0
        for edge in edges(offsets, node):
            label = said[speakers[edge]]
            count, votes[label] = votes[label], 0.0
            if count > most or (
                count == most > 0 and ties[label] ^ ties[node] > ties[best] ^ ties[node]
            ):
                best, most = label, count
        heard[node] = best
