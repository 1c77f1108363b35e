"""Embedding kernels: adjacency lists, features or walks in, a matrix with a row for each node out.

Start with `fast_rp.py`. `skip_gram.py` trains node2vec.
"""
