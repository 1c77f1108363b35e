"""Cypher's type system: scalar values, and the columnar vectors that the engine computes on.

In go Python objects and Arrow arrays; out come vectors, with Cypher's equality, order, grouping
and text form. Start at `types.py` for single values, and at `vectors.py` for columns of them.
"""
