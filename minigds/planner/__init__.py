"""The query optimiser: takes a bound tree, and gives the physical plan that the engine runs.

The bound tree is the logical plan. Logical rules rewrite it, the join order replaces each query
graph by scans, seeks and joins, and physical rules rewrite those. Start with `optimiser.py`, which
lists every rule in order.
"""
