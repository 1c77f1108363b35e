"""Every failure that a user can meet, each with its Neo4j status code."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable

_CARET_CONTEXT = 60
_URL_SECRETS = re.compile(
    r"""(?P<head>[A-Za-z][A-Za-z0-9+.-]{0,15}://)(?P<login>[^/?#\s'"]*@)?"""
    r"""(?P<path>[^?#\s'"]*)(?P<query>[?#][^\s'"]*)?"""
)


def _masked(url: re.Match[str]) -> str:
    """A URL without its password or token, as long as before so that a caret stays in place."""
    return url["head"] + "*" * len(url["login"] or "") + url["path"] + "*" * len(url["query"] or "")


class Error(Exception):
    """The base of all minigds errors. `code` is a Neo4j status code."""

    code = "Neo.DatabaseError.General.UnknownError"

    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message)
        self.reason = message
        self.position = position  # an offset into the statement, if the fault has a place
        self.line: int | None = None
        self.column: int | None = None
        self._pointer = ""

    @property
    def message(self) -> str:
        return self.reason + self._pointer

    def __str__(self) -> str:
        return self.message

    def point_into(self, text: str, statement_start: int = 0) -> None:
        """Show the line, the column and a caret, in the statement or the script that holds it."""
        if self.position is None:
            return
        text = _URL_SECRETS.sub(_masked, text)
        position = statement_start + self.position
        start = text.rfind("\n", 0, position) + 1
        self.line = text.count("\n", 0, start) + 1
        self.column = position - start + 1
        before = text[max(start, position - _CARET_CONTEXT) : position].expandtabs(4)
        after = text[position : position + _CARET_CONTEXT].partition("\n")[0].rstrip()
        self._pointer = (
            f" (line {self.line}, column {self.column})\n{before}{after}\n{' ' * len(before)}^"
        )


class CypherSyntaxError(Error):
    """The query is not valid Cypher."""

    code = "Neo.ClientError.Statement.SyntaxError"


class SemanticError(Error):
    """The query is valid, but cannot mean anything on these values."""

    code = "Neo.ClientError.Statement.SemanticError"


class CypherTypeError(Error):
    """A value has a type that the operation does not take."""

    code = "Neo.ClientError.Statement.TypeError"


class ArgumentError(Error):
    """A value has the right type, but is not allowed."""

    code = "Neo.ClientError.Statement.ArgumentError"


class CypherArithmeticError(Error):
    """Integer overflow or division by zero."""

    code = "Neo.ClientError.Statement.ArithmeticError"


class ParameterMissingError(Error):
    """The query names a parameter that was not given."""

    code = "Neo.ClientError.Statement.ParameterMissing"


class EntityNotFoundError(Error):
    """A deleted node or relationship was used."""

    code = "Neo.ClientError.Statement.EntityNotFound"


class ExternalResourceError(Error):
    """A file or URL that the query loads cannot be read."""

    code = "Neo.ClientError.Statement.ExternalResourceFailed"


class UnsupportedError(Error):
    """Neo4j or GDS has this feature, and minigds does not."""

    code = "Neo.ClientError.Statement.UnsupportedOperationError"


class AccessModeError(Error):
    """A write was tried where only reading is allowed."""

    code = "Neo.ClientError.Statement.AccessMode"


class ConstraintError(Error):
    """A write would break a constraint, or leave a relationship without a node."""

    code = "Neo.ClientError.Schema.ConstraintValidationFailed"


class SchemaError(Error):
    """An index or constraint cannot be created or dropped. `title` is the last part of its code."""

    def __init__(self, title: str, message: str) -> None:
        super().__init__(message)
        blame = "DatabaseError" if title.endswith("Failed") else "ClientError"
        self.code = f"Neo.{blame}.Schema.{title}"


class ProcedureNotFoundError(Error):
    """No procedure has the name."""

    code = "Neo.ClientError.Procedure.ProcedureNotFound"


class ProcedureError(Error):
    """A procedure, or a function that comes with procedures, refused its input."""

    code = "Neo.ClientError.Procedure.ProcedureCallFailed"


class DatabaseNotFoundError(Error):
    """A database other than `neo4j` was named."""

    code = "Neo.ClientError.Database.DatabaseNotFound"


class InvalidIdError(Error):
    """The id of a transaction is not of the right form."""

    code = "Neo.ClientError.General.InvalidArguments"


class LimitError(Error):
    """The query goes past a stated limit on size, nesting or memory."""

    code = "Neo.ClientError.General.TransactionOutOfMemoryError"


class ResultError(Error):
    """A result does not have the shape that the caller asked for."""

    code = "Neo.ClientError.Request.Invalid"


class TransactionError(Error):
    """A transaction or database was used in a state that does not allow it."""

    code = "Neo.ClientError.Transaction.TransactionNotFound"


class TerminatedError(Error):
    """The query was cancelled."""

    code = "Neo.ClientError.Transaction.Terminated"


class TimedOutError(TerminatedError):
    """The query ran past its time-out."""

    code = "Neo.ClientError.Transaction.TransactionTimedOut"


class LockTimeoutError(Error):
    """Another writer held the database for too long. Trying again may work."""

    code = "Neo.TransientError.Transaction.LockAcquisitionTimeout"


class OutdatedError(Error):
    """Another transaction changed what this one had read before it wrote. Trying again may work."""

    code = "Neo.TransientError.Transaction.Outdated"


class StorageError(Error):
    """The database file cannot be opened, read or written."""

    code = "Neo.DatabaseError.General.StorageDamageDetected"


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name most like `name`, ignoring case, if any is close."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that suggests the nearest name; empty if none is near."""
    match = nearest(name, known)
    return f" Did you mean `{match}`?" if match else ""


def counted(count: int, one: str, many: str = "") -> str:
    """A count with its noun, as it appears in a message."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listing(names: Iterable[str]) -> str:
    """Names as they appear in a message."""
    return ", ".join(f"`{name}`" for name in names) or "none"
