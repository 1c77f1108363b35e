"""The procedures, and the functions that come with them: `gds.*`, `apoc.*`, `db.*`, `minigds.*`."""

import functools
import importlib
import pkgutil

from minigds.engine.library import LIBRARY, Library


@functools.cache
def library() -> Library:
    """The library, once every module here has made its declarations."""
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        importlib.import_module(module.name)
    return LIBRARY
