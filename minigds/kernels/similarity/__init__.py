"""Similarity search: neighbour sets or feature vectors in, each node's top k matches out.

Start with `set_similarity.py` for node similarity, and with `nearest_neighbours.py`, which picks
brute force, a k-d tree, an inverted file or NN-descent for KNN.
"""
