"""The graph catalog: named in-memory projections, and the views of them that algorithms read.

Columns of ids and properties go in; compressed sparse rows for the kernels come out. Start with
`projection.py`, then `view.py`. `catalog.py` holds the names and commits changes to them.
"""
