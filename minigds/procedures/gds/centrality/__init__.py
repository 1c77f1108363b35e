"""Centrality procedures: a projection in, a score for each node out. Start with `centrality.py`."""
