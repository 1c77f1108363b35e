"""The procedures, and the functions that come with them: `gds.*`, `apoc.*`, `db.*`, `minigds.*`."""

import functools
import importlib
import pkgutil

from minigds.engine.library import LIBRARY, Library
from minigds.procedures.gds.older_names import register_older_names
from minigds.procedures.missing import explain_missing


@functools.cache
def library() -> Library:
    """The library, once the engine and every module here have made their declarations."""
    importlib.import_module("minigds.functions")
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        importlib.import_module(module.name)
    register_older_names(LIBRARY)
    LIBRARY.explain_missing = functools.partial(explain_missing, LIBRARY)
    return LIBRARY
