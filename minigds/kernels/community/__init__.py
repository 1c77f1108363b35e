"""Community detection and clustering: adjacency lists or points in, a label for each node out.

Start with `weak_components.py` (union-find). `louvain.py` and `leiden.py` build on `partitions.py`,
`neighbour_weights.py` and `colouring.py`.
"""
