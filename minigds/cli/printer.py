"""Showing results and notes, on a terminal or down a pipe."""

from __future__ import annotations

import io
import itertools
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import click

from minigds.cli import formats
from minigds.cli.terminal import escaped_lines
from minigds.errors import counted
from minigds.result import Result


@dataclass
class Printer:
    """Under `csv` and `json`, standard output holds only the rows: the rest goes to stderr."""

    format: str = "table"
    width: int | None = None  # the widest table, where there is no terminal to say
    may_page: Callable[[], bool] = lambda: False
    _json_results: int = field(default=0, init=False)
    _held: Result | None = field(default=None, init=False)
    _csv_started: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        self.on_terminal = sys.stdout.isatty()

    @property
    def for_people(self) -> bool:
        return self.format in ("table", "vertical")

    def show(self, result: Result) -> None:
        summary = result.consume()
        if result.keys() and (len(result) or summary.plan is None):
            self._show_rows(result)
        if summary.plan is not None:
            self.text(summary.plan)
        self.note(outcome(result, timed=self.on_terminal))

    def _show_rows(self, result: Result) -> None:
        match self.format:
            case "table":
                width = shutil.get_terminal_size().columns if self.on_terminal else self.width
                self._write(formats.table(result.batch, width))
            case "vertical":
                self._write(formats.vertical(result.batch))
            case "csv":
                gap, self._csv_started = ["\n"] * self._csv_started, True
                self._write(itertools.chain(gap, formats.csv(result.batch, self.on_terminal)))
            case _:
                # Buffered: if another result follows, both go inside an outer JSON array.
                if self._held is not None:
                    self._write_held("[" if self._json_results == 1 else "", ",\n")
                self._held = result
                self._json_results += 1

    def _write_held(self, before: str, after: str) -> None:
        held, self._held = self._held, None
        if held is not None:
            self._write(itertools.chain([before], formats.json(held.batch), [after]))

    def finish(self) -> None:
        """End the output of a script. In JSON, that is one result or an array of several."""
        count, self._json_results, self._csv_started = self._json_results, 0, False
        self._write_held("", "]\n" if count > 1 else "\n")
        if self.format == "json" and not count and not self.on_terminal:
            self._write(["[]\n"])

    def text(self, text: str) -> None:
        """Something that the user asked for, other than rows."""
        if self.for_people:
            self._write([escaped_lines(text.rstrip("\n")) + "\n"])
        else:
            click.echo(escaped_lines(text), err=True)

    def note(self, text: str) -> None:
        if self.for_people or sys.stderr.isatty():
            click.secho(escaped_lines(text), dim=True, err=not self.for_people)

    def warn(self, text: str) -> None:
        click.echo(f"Warning: {escaped_lines(text)}", err=True)

    def _write(self, chunks: Iterable[str]) -> None:
        if self.on_terminal and self.may_page():
            chunks, tall = _peek_height(iter(chunks))
            if tall:
                click.echo_via_pager(chunks)
                return
        sys.stdout.writelines(chunks)
        sys.stdout.flush()


def _peek_height(chunks: Iterator[str]) -> tuple[Iterable[str], bool]:
    """The chunks again, and whether they overflow the screen."""
    seen, room = [], shutil.get_terminal_size().lines - 2
    for chunk in chunks:
        seen.append(chunk)
        room -= chunk.count("\n")
        if room < 0:
            break
    return itertools.chain(seen, chunks), room < 0


def outcome(result: Result, timed: bool) -> str:
    """Such as `1 row, 2 nodes created (3 ms)`."""
    summary = result.consume()
    parts = [counted(len(result), "row")] if result.keys() else []
    for name, count in summary.counters.changes().items():
        things, done = name.split("_")
        parts.append(f"{counted_plural(count, things)} {done}")
    seconds = summary.seconds
    time = f" ({seconds:.2f} s)" if seconds >= 1 else f" ({max(seconds * 1000, 1):.0f} ms)"
    return (", ".join(parts) or "Done") + time * timed


def counted_plural(count: int, plural: str) -> str:
    singular = {"properties": "property", "indexes": "index"}.get(plural, plural[:-1])
    return counted(count, singular, plural)
