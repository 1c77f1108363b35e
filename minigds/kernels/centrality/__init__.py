"""Centrality kernels: adjacency lists in, a score for each node or relationship out.

Start with `power_iteration.py` (PageRank, eigenvector, HITS) or `betweenness.py`.
"""
