"""Node embeddings: a projection in, a list of floats for each node out. Start with `fast_rp.py`."""
