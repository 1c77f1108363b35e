"""Operators that read: scans, index seeks, expands, joins, filters, aggregation and sorting.

Each takes a stream of batches and gives another, lazily, so that a LIMIT stops the work early.
Start at `match.py`; `index_seek.py` is how they search the store.
"""
