"""Configuration maps. A class with `option` fields gives the keys, checks, defaults and docs."""

from __future__ import annotations

import math
import uuid
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeAlias

from minigds.errors import Error, ProcedureError, did_you_mean, listing
from minigds.values.cypher_type import CypherType, declared_type
from minigds.values.text import literal
from minigds.values.types import NodeRef, Value, is_number, type_name

NodeId: TypeAlias = int
"""As a field's type: takes a node or its id."""

REQUIRED: Any = object()

_DECLARED_TYPES = {
    "int": "Integer",
    "float": "Float",
    "bool": "Boolean",
    "str": "String",
    "NodeId": "Node or Integer",
    "dict[str, Value]": "Map",
    "Value": "Any",
}
_NAME_ENDINGS = ("Property", "RelationshipType")
_SHOWN_UNSET = ("seedProperty", "nodeWeightProperty", "triangleCountProperty")
_TAKE_ONE_FOR_A_LIST = ("nodeProperties",)  # as does every list of nodes


@dataclass(frozen=True, kw_only=True)
class Option:
    default: Any
    description: str
    key: str = ""  # by default the field's name in camelCase
    type: str = ""  # by default from the field's annotation
    modes: Collection[str] | None = None  # the only modes that have this key
    default_from: str | None = None  # the field whose value is the default
    values: Collection[str] | None = None  # matched in any case, and given in this one
    min: float | None = None
    max: float | None = None
    above: float | None = None
    below: float | None = None
    parse: Callable[[Value], Any] | None = None  # replaces the type check
    echoed: bool = True  # whether the `configuration` column shows it

    def read(self, value: Value) -> Any:
        value = (
            self.parse(value) if self.parse else self._converted(value, declared_type(self.type))
        )
        if self.values is not None:
            known = {name.casefold(): name for name in self.values}
            if value.casefold() not in known:
                raise ProcedureError(
                    f"`{value}` is not supported for `{self.key}`."
                    f"{did_you_mean(value, self.values)} Must be one of: {listing(self.values)}."
                )
            return known[value.casefold()]
        if isinstance(value, str) and self.key.endswith(_NAME_ENDINGS) and value != value.strip():
            raise ProcedureError(
                f"`{self.key}` must not end or begin with whitespace characters, "
                f"but got `{value}`. Remove them."
            )
        if is_number(value) and self.type != "Any" and not self._allows(value):
            raise ProcedureError(
                f"Value for `{self.key}` was `{literal(value)}`, "
                f"but must be within the range {self.range_text()}."
            )
        return value

    def _converted(self, value: Value, wanted: CypherType) -> Any:
        if wanted.sole_name == "List":
            (items,) = wanted.lists
            if not isinstance(value, list):
                if "Node" not in self.type and self.key not in _TAKE_ONE_FOR_A_LIST:
                    raise ProcedureError(
                        f"The value of `{self.key}` must be of type `List` but was "
                        f"`{type_name(value)}`. Put it in square brackets."
                    )
                value = [value]
            return [self._converted(item, items) for item in value]
        if "Any" in wanted.names:
            return value
        if "Node" in wanted.names and type(value) is float and value.is_integer():
            value = int(value) if abs(value) < 2**63 else value  # as pandas hands ids back
        if value is None or not wanted.takes(type_name(value)):
            raise ProcedureError(
                f"The value of `{self.key}` must be of type `{self.type}` "
                f"but was `{type_name(value)}`."
            )
        if "Float" in wanted.names and is_number(value):
            return float(value)
        return value.id if isinstance(value, NodeRef) else value

    def _allows(self, value: float) -> bool:
        is_bounded = self.min is not None or self.above is not None
        return (
            (math.isfinite(value) if is_bounded else value == value)
            and (self.min is None or value >= self.min)
            and (self.max is None or value <= self.max)
            and (self.above is None or value > self.above)
            and (self.below is None or value < self.below)
        )

    def range_text(self) -> str:
        low = (
            f"[{self.min}"
            if self.min is not None
            else f"({'-Infinity' if self.above is None else self.above}"
        )
        high = (
            f"{self.max}]"
            if self.max is not None
            else f"{'Infinity' if self.below is None else self.below})"
        )
        return f"{low}, {high}"


def option(default: Any, description: str, **details: Any) -> Any:
    """A config key. The default may be REQUIRED; the details are `Option`'s fields."""
    return Option(default=default, description=description, **details)


def _annotated_type(annotation: str) -> str:
    annotation = annotation.removesuffix(" | None")
    if annotation.startswith("list["):
        return f"List of {_annotated_type(annotation[5:-1])}"
    return _DECLARED_TYPES[annotation]


class Config:
    """Keys match in any case, and a null counts as absent. A field of another mode is None."""

    options: ClassVar[dict[str, Option]] = {}  # by field name
    fold: ClassVar[Callable[[str], str]] = str.casefold  # what keys are compared by
    mode: str
    given: frozenset[str]  # the fields that the caller set

    def __init_subclass__(cls) -> None:
        inherited = {
            name: o
            for base in reversed(cls.__mro__[1:])
            for name, o in vars(base).get("options", {}).items()
        }
        cls.options = inherited
        for name, annotation in cls.__annotations__.items():
            if isinstance(declared := vars(cls).get(name), Option):
                first, *others = name.split("_")
                key = declared.key or first + "".join(word.capitalize() for word in others)
                wanted = declared_type(declared.type or _annotated_type(annotation))
                cls.options[name] = replace(declared, key=key, type=wanted.declared)

    @classmethod
    def options_of(cls, mode: str) -> dict[str, Option]:
        return {name: o for name, o in cls.options.items() if o.modes is None or mode in o.modes}

    @classmethod
    def parse(cls, entries: Mapping[str, Value] | None, mode: str = "") -> Self:
        options = cls.options_of(mode)
        fields = {cls.fold(option.key): name for name, option in options.items()}
        given = {key: value for key, value in (entries or {}).items() if value is not None}
        if unknown := sorted(key for key in given if cls.fold(key) not in fields):
            raise cls.unexpected(unknown, mode)
        values = {}
        for key, value in given.items():
            name = fields[cls.fold(key)]
            if value != "" or options[name].default is not REQUIRED:
                values[name] = cls.read(options[name], value)
        config = cls()
        vars(config).update(
            dict.fromkeys(cls.options), **values, mode=mode, given=frozenset(values)
        )
        for name, option in options.items():
            if name not in values:
                if option.default is REQUIRED:
                    raise ProcedureError(
                        f"No value specified for the mandatory configuration parameter "
                        f"`{option.key}`."
                    )
                default = (
                    getattr(config, option.default_from) if option.default_from else option.default
                )
                setattr(config, name, default() if callable(default) else default)
        config.check()
        return config

    @classmethod
    def read(cls, option: Option, value: Value) -> Any:
        return option.read(value)

    @classmethod
    def unexpected(cls, unknown: list[str], mode: str) -> Error:
        key, plural = unknown[0], "s" * (len(unknown) > 1)
        keys = [option.key for option in cls.options_of(mode).values()]
        hint = did_you_mean(key, keys) or f" The keys are {listing(sorted(keys))}."
        for option in cls.options.values():
            if option.key.casefold() == key.casefold() and option.modes:
                hint = f" It belongs to the {' or '.join(option.modes)} mode."
        return ProcedureError(f"Unexpected configuration key{plural}: {', '.join(unknown)}.{hint}")

    def check(self) -> None:
        """Refuse keys that contradict each other. Overrides call this too."""

    def entries(self) -> dict[str, Value]:
        """The keys that are shown, with their defaults filled in."""
        options = self.options_of(self.mode).items()
        return {option.key: getattr(self, name) for name, option in options if option.echoed}

    def echo(self) -> dict[str, Value]:
        """The `configuration` column, which leaves out most keys that are unset."""
        entries = self.entries().items()
        return {key: value for key, value in entries if value is not None or key in _SHOWN_UNSET}


class JobConfig(Config):
    job_id: str = option(lambda: f"jid-{uuid.uuid4()}", "Names the job in `gds.listProgress`.")
    log_progress: bool = option(True, "Has no effect: progress is always reported.")
    sudo: bool = option(False, "Run even if the estimated memory is over the limit.")
    username: str | None = option(None, "Has no effect: there is one user.")


class AlgorithmConfig(JobConfig):
    concurrency: int = option(
        4, "The most threads to use. The result does not depend on it.", min=1
    )
    node_labels: list[str] = option(["*"], "Use only the nodes with one of these labels.")
    relationship_types: list[str] = option(["*"], "Use only the relationships of these types.")


class Weighted(AlgorithmConfig):
    relationship_weight_property: str | None = option(None, "The weight. Without it, all are 1.")


class Writes(AlgorithmConfig):
    write_concurrency: int = option(
        None,
        "Has no effect: a write is one transaction.",
        modes=["write"],
        default_from="concurrency",
        min=1,
    )


class StoresProperty(Writes):
    """For a result that is a property, of nodes or of new relationships."""

    mutate_property: str = option(
        REQUIRED, "The property to add to the projection.", modes=["mutate"]
    )
    write_property: str = option(
        REQUIRED, "The property to write to the database.", modes=["write"]
    )


class StoresRelationships(Writes):
    mutate_relationship_type: str = option(
        REQUIRED, "The type to add to the projection.", modes=["mutate"]
    )
    write_relationship_type: str = option(
        REQUIRED, "The type to write to the database.", modes=["write"]
    )


@dataclass(frozen=True)
class Details:
    """`Procedure.details` of one that takes a config map: what help and completion show."""

    config: type[Config]
    mode: str = ""
    algorithm: Any = None  # the `Algorithm` that it is a mode of, if it is one

    @property
    def options(self) -> list[Option]:
        return list(self.config.options_of(self.mode).values())


def require_known(names: Collection[str], known: Collection[str], problem: str) -> None:
    if unknown := [name for name in names if name not in known]:
        hint = did_you_mean(unknown[0] or "", known) or f" Available: {listing(known)}."
        raise ProcedureError(f"{problem}: {listing(unknown)}.{hint}")
