"""One operator for each step of a plan: a function from a stream of batches to another.

Importing this package registers them all with the compiler. Start with `read/match.py`.
"""

import importlib
import pkgutil

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_module.name)
