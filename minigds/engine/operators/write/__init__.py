"""The operators that change the graph: CREATE, MERGE, SET, REMOVE and DELETE.

Each takes a stream of batches, writes to the transaction's graph, and gives the same rows with the
new entities bound. Start with `eager.py`, which says when rows may be written together.
"""
