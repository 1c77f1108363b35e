"""APOC's config maps. APOC ignores a key that it does not know; here that is an error."""

from __future__ import annotations

from collections.abc import Collection

from minigds.errors import Error, ProcedureError, UnsupportedError, did_you_mean, listing
from minigds.registry.config import Config, Option, option
from minigds.values.types import Value, type_mismatch


class ApocConfig(Config):
    """Keys match exactly, as in APOC, and a boolean or an integer may be written as text."""

    fold = str

    @classmethod
    def read(cls, option: Option, value: Value) -> Value:
        text = str(value).lower().removesuffix(".0")
        if option.values is not None:
            return one_of(option.key, value, option.values)
        if option.type == "Boolean" and text in ("true", "false"):
            value = text == "true"
        elif option.type == "Integer" and text.removeprefix("-").isdecimal():
            value = int(text)
        return option.read(value)

    @classmethod
    def unexpected(cls, unknown: list[str], mode: str) -> Error:
        keys = [option.key for option in cls.options_of(mode).values()]
        return UnsupportedError(
            f"The APOC config key `{unknown[0]}` is not supported.{did_you_mean(unknown[0], keys)} "
            f"The keys here are: {listing(keys)}."
        )


class SourceConfig(ApocConfig):
    fail_on_error: bool = option(True, "Fail if the file cannot be had.")
    compression: str = option("NONE", "Has no effect: gzip is recognised.", values=["NONE", "GZIP"])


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


def key_lists(what: str, by_name: dict[str, Value]) -> dict[str, list[str]]:
    """A config's map of each label or type to a list of property keys."""
    for name, keys in by_name.items():
        if type(keys) is not list:
            raise type_mismatch(f"`{what}.{name}`", "a List of String", keys)
        names_in(f"{what}.{name}", keys)
    return by_name


def names_in(what: str, values: list[Value]) -> list[str]:
    if None in strings_in(f"`{what}`", values):
        raise ProcedureError(f"`{what}` must hold only strings, not Null.")
    return values
