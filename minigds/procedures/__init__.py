"""The built-in procedures, and the functions that come with them: `gds.*`, `apoc.*`, `db.*`.

Each module declares its names with the decorators of `registry`. `library()` gives the registry
that holds them, and imports a family's modules when a query first uses one of its names. Start at
`gds/community/kcore.py` for an algorithm, or `db/names.py` for a plain procedure.
"""

import functools
import importlib
import pkgutil
import threading

from minigds.engine.library import LIBRARY, Library
from minigds.errors import Error

_FAMILIES = ("db", "apoc", "gds")
_LOADING = threading.RLock()


@functools.cache
def library() -> Library:
    """The built-in names."""
    importlib.import_module("minigds.functions")
    LIBRARY.load, LIBRARY.explain_missing = _load, _explain_missing
    return LIBRARY


def _load(name: str | None) -> None:
    """Import the modules most likely to declare the name, until one has.

    Names outside `apoc`, `gds` and `minigds` are all declared in `db/` or in `functions`.
    """
    space, _, rest = (name or "").lower().partition(".")
    with _LOADING:
        if space in ("gds", "minigds"):
            _load_family("gds")  # whole, as its older names amend those of any module
        if _is_declared(name):
            return
        for module in _modules("apoc") if space == "apoc" else ():
            if rest.partition(".")[0] in module.removeprefix(f"{__name__}.apoc."):
                importlib.import_module(module)
        is_ours = name is None or space in ("apoc", "gds", "minigds")
        for family in sorted(_FAMILIES, key=lambda own: own != space) if is_ours else ["db"]:
            if not _is_declared(name):
                _load_family(family)


def _is_declared(name: str | None) -> bool:
    return name is not None and (
        name in LIBRARY.own_procedures or name.lower() in LIBRARY.own_functions
    )


@functools.cache
def _modules(family: str) -> list[str]:
    package = importlib.import_module(f"{__name__}.{family}")
    return [found.name for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]


@functools.cache
def _load_family(family: str) -> None:
    for module in _modules(family):
        importlib.import_module(module)
    if family == "gds":
        from minigds.procedures.gds.older_names import register_older_names

        register_older_names(LIBRARY)


def _explain_missing(kind: str, name: str) -> Error | None:
    from minigds.procedures.missing import explain_missing

    return explain_missing(LIBRARY, kind, name)
