"""Correlated subqueries: CALL {}, OPTIONAL MATCH, UNION, FOREACH, EXISTS, COUNT and COLLECT.

A subquery takes a batch of outer rows, and gives its results with the number of the outer row that
each belongs to. Start with `apply.py`, which joins the two. `decorrelation.py` and `renumbering.py`
run a body for all outer rows at once, with the result of a run for each row.
"""
