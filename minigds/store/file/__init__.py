"""Durability: the SQLite file, its locks, its redo log, and crash recovery.

In go the changed columns of a commit; out come the state and the columns of any open snapshot.
Start at `database_file.py`, which opens and locks the file. A small commit then goes to `redo.py`,
and any other to `tables.py`. docs/storage.md specifies the format.
"""
