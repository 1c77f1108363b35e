"""The path operator: variable lengths, quantified path patterns and shortest paths.

Rows with a start node go in, and a row for each matching path comes out. Start at `operator.py`.
A pattern is compiled to a finite automaton (`automaton.py`), whose product with the stored graph
(`product_graph.py`) the kernels search: for every path or every end (`search.py`), or for the
shortest paths (`shortest.py`). The paths stay a forest of shared prefixes (`matches.py`) until an
expression reads them (`named_paths.py`). Until a kernel is compiled, NumPy takes its wide levels
(`trail_levels.py`, `kernels/paths/levels.py`).
"""
