"""How kernels run: decorated Python functions go in, and are called plain or compiled by numba.

Start with `jit.py` to write a kernel and `workers.py` to run one. `compiling.py` and `caching.py`
load only when some work is large enough to compile.
"""
