"""Kernels that make graphs: induced subgraphs, samples, sparse products and random graphs.

They take adjacency lists or a seed, and give adjacency lists, edge lists or node masks. Start with
`subgraph.py`.
"""
