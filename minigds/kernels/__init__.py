"""Graph algorithms as functions from arrays to arrays. They know nothing else of minigds.

A graph comes as `offsets` (int64) and `targets` (uint32): the neighbours of node `u` are
`targets[offsets[u]:offsets[u + 1]]`, in ascending order. Weights are float64 beside the targets.
"""
