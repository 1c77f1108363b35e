"""A column in memory, as a log-structured merge (LSM) tree: a memtable over immutable sorted runs.

In go ids with their values; out come values by id, ids by value, and new versions of the column
that share its runs, which is what makes MVCC snapshots cheap. Start at `column.py`.
"""
