"""The storage engine: a columnar property graph with MVCC, in memory or in one SQLite file.

In go reads and writes of columns, by node or relationship id; out come vectors of values. Readers
get snapshot isolation, and one writer at a time makes transactions serializable. Start at
`graph.py`, which is all that queries see, and then `store.py`, which begins and commits. `lsm/`
holds a column in memory, `indexes/` finds ids by value, and `file/` makes commits durable.
"""
