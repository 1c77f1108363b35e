"""Graph algorithms as functions from arrays to arrays. They know nothing else of minigds.

A graph comes in compressed sparse rows: the neighbours of node `u` are
`targets[offsets[u]:offsets[u + 1]]`, with int64 offsets, uint32 targets and float64 weights beside
them. Targets ascend, within each relationship type if the caller asked for GDS's order. Start with
`runtime/jit.py`, then `community/core_numbers.py` for a short example.
"""
