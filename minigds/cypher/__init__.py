"""The Cypher language: from the text of a statement to its meaning. Knows no data.

`parser/` turns text into the syntax tree of `syntax.py`, and `binder/` turns that into the bound
tree of `bound.py`, which the planner takes. Start with `bound.py`.
"""
