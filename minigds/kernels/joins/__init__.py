"""The inner loops of pattern matching, over adjacency lists.

In go rows of node ids; out come the relationships that they lead to, or just how many. Start at
`expansion.py`, which is one hop. `intersection.py` closes cycles.
"""
