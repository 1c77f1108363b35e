"""Running a Python file that declares functions, procedures and algorithms."""

from __future__ import annotations

import sys
import types
from pathlib import Path

from minigds.errors import ArgumentError
from minigds.extensions.calling import described


def run_plugin(path: Path, database: object) -> None:
    """Run the file as a module in which `db` is the database."""
    path = path.resolve()
    # numba's cache, dataclasses and pickle look a module up by its name.
    module = types.ModuleType(f"minigds_plugin_{path.stem.replace('.', '_')}")
    vars(module).update(__file__=str(path), db=database)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # it may import its neighbours, as a script may
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise ArgumentError(
            f"The plug-in {path.name} failed: {described(error, str(path))}"
        ) from error
    if vars(module).get("db") is not database:
        raise ArgumentError(
            f"The plug-in {path.name} assigns to `db`, so its definitions went elsewhere. "
            "Use the `db` that it is given."
        )
