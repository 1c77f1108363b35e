"""Users' own Python as functions, procedures and algorithms of one database.

An annotated Python function goes in, and entries for that database's `Library` come out. Start at
`routines.py`. `annotations.py` turns annotations into Cypher types and checks values against them,
`algorithms.py` has the view that an algorithm gets, and `plugins.py` runs a file of definitions.
"""
