"""The binder: takes a syntax tree, resolves names, scopes and types, and gives a bound tree.

Each MATCH becomes a query graph. The binder chooses no operator and rewrites nothing for speed.
Start with `statement.py`, then `clauses.py`.
"""
