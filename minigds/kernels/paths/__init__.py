"""Shortest paths, traversals, spanning trees and network flows.

Adjacency lists go in. Paths and trees come out as each node's parent and cost, and a flow as a
residual network. Start with `dijkstra.py`, whose search most of the others use, or `max_flow.py`.
"""
