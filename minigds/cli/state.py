"""What a `:` command can see and change: the database, parameters, transaction and output."""

from abc import ABC, abstractmethod
from pathlib import Path

from minigds.cli.printer import Printer
from minigds.cli.watching import watched
from minigds.database import Database
from minigds.engine.library import Library
from minigds.errors import TerminatedError
from minigds.jobs import Job
from minigds.result import Result
from minigds.transaction import Transaction
from minigds.values.types import Value


class SessionState(ABC):
    def __init__(self, database: Database, printer: Printer, only_last: bool = False) -> None:
        self.database = database
        self.printer = printer
        self.parameters: dict[str, Value] = {}
        self.transaction: Transaction | None = None
        self.exited = False
        self.remaining = 0  # how many entries of the input have not started
        self.files: list[Path] = []  # the scripts that are running, outermost first
        self._only_last = only_last
        self._last: Result | None = None
        self._job = Job()  # of the latest statement

    @property
    def library(self) -> Library:
        return self.database.shared.plans.library

    def query(self, text: str) -> Result:
        """Run a statement, in the open transaction if there is one, and show nothing."""
        with watched() as job:
            self._job = job
            try:
                if self.transaction is None:
                    return self.database.execute(text, self.parameters, job=job)
                statement = self.database.shared.prepare(text)
                return self.transaction.run_prepared(statement, self.parameters, job)
            except TerminatedError as error:
                if not job.cancelled:
                    raise
                interrupt = KeyboardInterrupt()
                if "committed" in error.reason:
                    interrupt.add_note(error.reason)
                raise interrupt from None

    def show(self, result: Result) -> None:
        if not self._only_last:
            self.printer.show(result)
        elif result.keys():
            self._last = result

    @abstractmethod
    def source(self, path: Path) -> None:
        """Run the script in a file."""
