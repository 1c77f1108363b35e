"""Data structures that kernels share: adjacency lists, heaps, top-k and random generators.

Each lives in plain arrays that the caller owns, so it compiles along with the kernel. Start with
`adjacency.py`, which turns an edge list into compressed sparse rows.
"""
