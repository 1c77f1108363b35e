"""The one place where a failure becomes a short message and an exit status."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator

import click

from minigds.cli.terminal import escaped_lines
from minigds.errors import Error

# What shells report for a process that SIGINT or SIGPIPE ended.
_INTERRUPTED = 130
_PIPE_CLOSED = 141

USER_ERRORS = (Error, OSError, UnicodeError, MemoryError)


def print_error(error: BaseException) -> None:
    """Print one of `USER_ERRORS` on standard error."""
    match error:
        case OSError(filename=name, strerror=reason) if name is not None and reason:
            message = f"Cannot use {name}: {reason}."
        case UnicodeDecodeError():
            message = f"The input is not UTF-8 text ({error}). Save it as UTF-8."
        case UnicodeEncodeError():
            message = f"The output cannot be written as {error.encoding}. Set PYTHONUTF8=1."
        case MemoryError():
            message = "The machine ran out of memory. Ask for less at once."
        case _:
            message = str(error)
    lines = with_notes(message, error)
    click.echo(f"{click.style('Error:', fg='red', bold=True)} {lines}", err=True)


def with_notes(message: str, error: BaseException) -> str:
    return escaped_lines("\n".join([message, *getattr(error, "__notes__", [])]))


@contextlib.contextmanager
def reported() -> Iterator[None]:
    """End the process on a failure that is the user's to mend, with no traceback."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has all it wants, as with `| head`. Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(_PIPE_CLOSED)
    except KeyboardInterrupt as interrupt:
        click.echo(with_notes("\nInterrupted.", interrupt), err=True)
        sys.exit(_INTERRUPTED)
    except USER_ERRORS as error:
        print_error(error)
        sys.exit(1)
