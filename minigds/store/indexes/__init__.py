"""Secondary indexes in memory, each built when a run is first searched by value.

In goes an immutable vector; out come the positions that hold a given value. Start at `build_index`
in `index.py`. `dictionary.py` is the hash table beneath it. `adjacency_lists.py` indexes
relationships by node, and `sorted_index.py` serves ranges.
"""
