"""Cypher's operators and built-in functions. Importing this package declares them all.

In go vectors of arguments; out comes a vector. Each function has a scalar definition, and a hot one
also has a *shortcut*: a vectorised fast path, which returns None to fall back to the definition.
Start at `strings.py`.
"""

import importlib
import pkgutil

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
