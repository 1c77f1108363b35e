"""The `gds.*` and `minigds.*` procedures, in the same families as `kernels/`.

An algorithm is a config class and a function under `@algorithm`: it takes a view of a projection,
calls a kernel, and gives a result from which the registry makes the stream, stats, mutate and write
modes. Start with `community/kcore.py`.
"""
