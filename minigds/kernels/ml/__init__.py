"""Kernels for machine learning on graphs: adjacency lists and a seed in, training examples out.

Start with `edge_split.py`, which draws holdout relationships and negative samples.
"""
