"""The `:` commands of the shell and of scripts, such as `:param` and `:begin`.

A command takes the `SessionState` and the rest of its line, and changes that state or prints. Each
is a function declared with `@directive` in a module of this package; `find` imports the modules on
first use. Start at `control.py`, which has the simplest.
"""

from __future__ import annotations

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from minigds.cli.state import SessionState
from minigds.errors import ArgumentError, did_you_mean

Body: TypeAlias = Callable[[SessionState, str], None]


@dataclass(frozen=True)
class Directive:
    name: str
    usage: str
    body: Body
    choices: Callable[[SessionState], Iterable[str]]

    @property
    def help(self) -> str:
        return inspect.cleandoc(self.body.__doc__ or "")

    @property
    def summary(self) -> str:
        return self.help.partition("\n")[0]

    def run(self, session: SessionState, argument: str) -> None:
        if argument and not self.usage:
            raise ArgumentError(f"`:{self.name}` takes nothing. Put `{argument}` on its own line.")
        if not argument and self.usage[:1].isalpha():
            raise ArgumentError(f"Write it as `:{self.name} {self.usage}`.")
        self.body(session, argument)


_DIRECTIVES: dict[str, Directive] = {}


def directive(
    name: str,
    usage: str = "",
    *,
    aliases: Iterable[str] = (),
    choices: Callable[[SessionState], Iterable[str]] = lambda session: (),
) -> Callable[[Body], Body]:
    """Declare `:name`: a function of the session and the rest of the line.

    Its docstring is its help. `usage` shows the argument, in brackets if that is optional, and
    `choices` gives what completion offers for it.
    """

    def declare(body: Body) -> Body:
        _DIRECTIVES.update(dict.fromkeys((name, *aliases), Directive(name, usage, body, choices)))
        return body

    return declare


@functools.cache
def directives() -> dict[str, Directive]:
    """By name and by alias."""
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        importlib.import_module(module.name)
    return dict(sorted(_DIRECTIVES.items()))


def find(name: str) -> Directive:
    if name not in directives():
        hint = did_you_mean(f":{name}", (f":{known}" for known in directives()))
        raise ArgumentError(f"There is no command `:{name}`.{hint} `:help` lists them all.")
    return directives()[name]
