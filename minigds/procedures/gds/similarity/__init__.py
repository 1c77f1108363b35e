"""Similarity procedures and functions: a projection or two values in, scored pairs out.

Start with `node_similarity.py` for neighbourhoods, or `knn.py` for properties.
"""
