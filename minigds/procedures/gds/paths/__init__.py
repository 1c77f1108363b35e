"""Path procedures: a projection and some nodes in; paths, trees, walks or flows out.

Start with `shortest_paths.py`. `results.py` turns a tree of parents into rows and relationships.
"""
