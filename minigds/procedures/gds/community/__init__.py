"""Community procedures: a projection in, a community id for each node, or scores of them, out.

Start with `components.py`. `results.py` has the config keys and columns that they share.
"""
