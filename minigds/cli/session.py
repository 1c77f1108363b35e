"""Running what a user types or a script holds, with the parameters and transaction so far."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from minigds.cli import directives
from minigds.cli.script import Entry, entries, read_script
from minigds.cli.state import SessionState
from minigds.errors import ArgumentError, Error, ProcedureError, TransactionError, counted
from minigds.jobs import Job


class Session(SessionState):
    def run(self, script: str) -> None:
        """Run statements and commands, up to the first that fails."""
        found = list(entries(script))
        self.remaining += len(found)
        self._job = Job()
        for entry in found:
            if self.exited:
                return
            if self._job.cancelled:  # Ctrl-C came too late for the last one, but not for the rest
                raise KeyboardInterrupt
            self.remaining -= 1
            with self._located(script, entry, several=len(found) > 1):
                if entry.command is None:
                    self.show(self.query(entry.text))
                else:
                    directives.find(entry.command).run(self, entry.text)
                self._report_batches()

    def _report_batches(self) -> None:
        """Warn of batches that `ON ERROR` skipped. Any other failed batch fails the script."""
        failed, skipped = self._job.failed_batches, self._job.skipped_batches
        self._job.failed_batches, self._job.skipped_batches = [], []
        if skipped:
            self.printer.warn(f"ON ERROR passed over {_undone(skipped)}")
        if failed:
            raise ProcedureError(
                f"apoc.periodic.iterate had {_undone(failed)} Any other batches were committed."
            )

    @contextlib.contextmanager
    def _located(self, script: str, entry: Entry, several: bool) -> Iterator[None]:
        """Make an error say where in the script it arose."""
        try:
            yield
        except Error as error:
            source = f" of {self.files[-1]}" if self.files else ""
            if entry.command in (None, "auto"):
                error.point_into(script, entry.start)
            if source or (several and error.line is None):
                line = script.count("\n", 0, entry.start) + 1
                kind = "statement" if entry.command is None else "command"
                error.add_note(f"In the {kind} that starts on line {line}{source}.")
            raise

    def run_file(self, path: Path, script: str) -> None:
        if any(path.resolve() == running.resolve() for running in self.files):
            raise ArgumentError(f"{path} would run itself for ever. Remove that `:source`.")
        self.files.append(path)
        try:
            self.run(script)
        finally:
            self.files.pop()

    def run_whole(self, script: str, path: Path | None = None) -> None:
        """Run a script as all that this session does."""
        try:
            if path is None:
                self.run(script)
            else:
                self.run_file(path, script)
            if self.transaction is not None:
                raise TransactionError(
                    "The script ended inside a transaction, which was rolled back. "
                    "End it with `:commit` or `:rollback`."
                )
            if self._last is not None:
                self.printer.show(self._last)
        finally:
            self.printer.finish()

    def source(self, path: Path) -> None:
        """A relative path starts at the script that names it, if a script does."""
        path = self.files[-1].parent / path if self.files else path
        self.run_file(path, read_script(path))


def _undone(reasons: list[str]) -> str:
    batches = counted(len(reasons), "failed batch", "failed batches")
    return f"{batches}, now undone. The first error: {reasons[0].rstrip('.')}."
