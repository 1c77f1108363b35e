"""APOC's config maps. APOC ignores a key that it does not know; here that is an error."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from minigds.errors import ProcedureError, UnsupportedError, did_you_mean, listing
from minigds.values.types import Value, type_mismatch, type_name


def read_options(
    config: Mapping[str, Value] | None, defaults: Mapping[str, Value]
) -> dict[str, Value]:
    """The defaults, with the given values in their place. Each must have its default's type."""
    options = dict(defaults)
    for key, value in (config or {}).items():
        if key not in defaults:
            raise UnsupportedError(
                f"The APOC config key `{key}` is not supported.{did_you_mean(key, defaults)} "
                f"The keys here are: {listing(defaults)}."
            )
        if value is not None:
            options[key] = _converted(key, value, defaults[key])
    return options


def _converted(key: str, value: Value, default: Value) -> Value:
    """APOC also takes a boolean or a number that is written as text."""
    if default is None or type(value) is type(default):
        return value
    if type(default) is bool and str(value).lower() in ("true", "false"):
        return str(value).lower() == "true"
    if type(default) is int and str(value).removesuffix(".0").removeprefix("-").isdecimal():
        return int(str(value).removesuffix(".0"))
    raise ProcedureError(f"`{key}` must be of type {type_name(default)}, not {type_name(value)}.")


def one_of(key: str, value: Value, allowed: Collection[str]) -> str:
    """The allowed spelling of a value, whatever its case."""
    for choice in allowed:
        if isinstance(value, str) and choice.lower() == value.lower():
            return choice
    raise UnsupportedError(
        f"The value `{value}` of `{key}` is not supported. Use one of {listing(allowed)}."
    )


def strings_in(what: str, values: list[Value]) -> list[str | None]:
    for value in values:
        if value is not None and type(value) is not str:
            raise type_mismatch(what, "a List of String", value)
    return values


def names_in(what: str, values: list[Value]) -> list[str]:
    if None in strings_in(f"`{what}`", values):
        raise ProcedureError(f"`{what}` must hold only strings, not Null.")
    return values
