"""Commands that steer the session: transactions, scripts, the format, leaving."""

from __future__ import annotations

from pathlib import Path

from minigds.cli.directives import directive
from minigds.cli.options import FORMATS
from minigds.cli.state import SessionState
from minigds.errors import ArgumentError, TransactionError, listing
from minigds.transaction import Transaction


@directive("begin")
def begin(session: SessionState, _: str) -> None:
    """Start a transaction.

    Other writers wait until `:commit` or `:rollback`. A statement that fails undoes its own
    changes, and leaves the transaction open.
    """
    if session.transaction is not None:
        raise TransactionError("A transaction is already open. `:commit` or `:rollback` it first.")
    session.transaction = session.database.transaction()


@directive("commit")
def commit(session: SessionState, _: str) -> None:
    """Keep the changes made since `:begin`."""
    _ending(session).commit()
    session.printer.note("Committed")


@directive("rollback")
def rollback(session: SessionState, _: str) -> None:
    """Undo the changes made since `:begin`."""
    _ending(session).rollback()
    session.printer.note("Rolled back")


def _ending(session: SessionState) -> Transaction:
    transaction, session.transaction = session.transaction, None
    if transaction is None:
        raise TransactionError("No transaction is open. Start one with `:begin`.")
    return transaction


@directive("auto", "STATEMENT;")
def auto(session: SessionState, statement: str) -> None:
    """Run a statement that commits by itself.

    Neo4j Browser needs this before `CALL { ... } IN TRANSACTIONS`. Here it is optional.
    """
    if session.transaction is not None:
        raise TransactionError("`:auto` cannot run in a transaction. `:commit` or `:rollback` it.")
    session.show(session.query(statement))


@directive("source", "FILE")
def source(session: SessionState, name: str) -> None:
    """Run the statements and commands in a file.

    In a script, a relative path starts at that script's folder.
    """
    quoted = name[0] == name[-1] and name[0] in "'\""
    session.source(Path(name[1:-1] if quoted else name).expanduser())


@directive("format", "[" + "|".join(FORMATS) + "]", choices=lambda _: FORMATS)
def format_(session: SessionState, name: str) -> None:
    """Choose how rows are shown."""
    if not name:
        session.printer.text(session.printer.format)
    elif name.lower() not in FORMATS:
        raise ArgumentError(f"There is no format `{name}`. Choose from {listing(FORMATS)}.")
    elif name.lower() != session.printer.format:
        session.printer.finish()
        session.printer.format = name.lower()


@directive("exit", aliases=["quit"])
def exit_(session: SessionState, _: str) -> None:
    """Leave the shell, or end the script. An open transaction is rolled back."""
    session.exited = True
