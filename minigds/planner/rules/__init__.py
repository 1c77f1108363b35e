"""Rewrite rules: each takes a part of a plan, and gives one with the same answer.

`planner/optimiser.py` lists them in the order they run. `top_k.py` is a short one to start with.
"""
