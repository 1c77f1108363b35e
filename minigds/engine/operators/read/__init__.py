"""Operators that read: scans, index seeks, expands, joins, filters, aggregation and sorting.

Each takes a stream of batches and gives another, lazily, so that a LIMIT stops the work early.
Start at `match.py` for scans and seeks, `expand.py` for hops and cycles, and `degrees.py` for
counts that list no rows.
"""
