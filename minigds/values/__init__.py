"""Cypher's values, one at a time and as vectors: types, equality, order and text form."""
