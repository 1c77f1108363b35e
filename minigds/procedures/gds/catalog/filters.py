"""Conditions on a projection's nodes or relationships, such as `n:Person AND n.age > 18`."""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from minigds.catalog.projection import Projection, RelationshipSet
from minigds.cypher import syntax as s
from minigds.cypher.parser.parsing import parse
from minigds.engine.context import Context
from minigds.errors import CypherSyntaxError, CypherTypeError, ProcedureError, did_you_mean, listing
from minigds.values.arrays import Mask
from minigds.values.types import Value, type_name
from minigds.values.vectors import Constant, Lists, Primitives, Vector, arrays_of

_OPERATORS = ("=", "<>", "<", "<=", ">", ">=", "NOT", "XOR", "IS NULL", "IS NOT NULL")


@dataclass
class Filter:
    """`variable` is `n` for nodes and `r` for relationships. As in WHERE, null does not pass."""

    context: Context
    projection: Projection
    text: str
    variable: str
    parameters: Mapping[str, Value]

    def nodes(self) -> Mask:
        mask = self._mask(self.projection.node_count, None)
        return np.ones(self.projection.node_count, bool) if mask is None else mask

    def relationships(self) -> dict[str, Mask | None]:
        """For each type, those that pass; None if all do."""
        types = self.projection.relationships
        return {name: self._mask(len(own.csr.targets), name) for name, own in types.items()}

    def _error(self, reason: str) -> ProcedureError:
        return ProcedureError(f"Invalid filter `{self.text}`: {reason}")

    def _mask(self, size: int, own_type: str | None) -> Mask | None:
        if (self.text or "").strip() == "*":
            return None
        try:
            result = arrays_of(self._value(self._parsed(), size, own_type))
        except CypherTypeError as error:
            raise self._error(error.reason) from None
        if not result.present().any():
            return np.zeros(size, bool)
        if not isinstance(result, Primitives) or result.kind != "b":
            raise self._error("It is not a condition. Compare the value with something.")
        mask = result.raw & result.present()
        return None if mask.all() else mask

    def _parsed(self) -> s.Expression:
        try:
            branches = parse(f"WITH 0 WHERE {self.text or ''}").query.branches
        except CypherSyntaxError as error:
            raise self._error(f"{error.reason} Use '*' to keep everything.") from None
        match branches:
            case ((s.Projection(where=s.Expression() as condition, order=(), limit=None),),):
                return condition
        raise self._error("It must be one condition.")

    def _value(self, tree: s.Expression, size: int, own_type: str | None) -> Vector:
        library = self.context.library
        match tree:
            case s.Constant(value=value):
                return self._constant(value, size)
            case s.Parameter(name=name):
                self._require(name, self.parameters, "key in `parameters`")
                return self._constant(self.parameters[name], size)
            case s.Property(subject=s.Variable(name=self.variable), key=key):
                return self._property(key, size, own_type)
            case s.HasLabels(subject=s.Variable(name=self.variable), labels=labels):
                return Primitives(self._has(labels, size, own_type))
            case s.FunctionCall() if tree.name.lower() == "degree" and own_type is None:
                return self._degrees(tree.arguments)
            case s.Operation(operator=symbol) if symbol in _OPERATORS:
                operands = [self._value(operand, size, own_type) for operand in tree.operands]
                return library.operator(symbol).apply(self.context, operands, size)
            case s.Logical(operator=symbol):
                return functools.reduce(
                    lambda a, b: library.operator(symbol).apply(self.context, [a, b], size),
                    [self._value(operand, size, own_type) for operand in tree.operands],
                )
        if unknown := s.variables(tree) - {self.variable}:
            raise self._error(
                f"Invalid variable {listing(unknown)}. Only `{self.variable}` is known."
            )
        raise self._error(
            "A filter takes labels or types, properties, numbers, parameters, comparisons, AND, "
            "OR, XOR, NOT and, for nodes, degree(). For more, use a Cypher projection."
        )

    def _constant(self, value: Value, size: int) -> Vector:
        if not isinstance(value, int | float):
            raise self._error(f"A projection holds numbers, and no {type_name(value)}.")
        return Constant(value, size)

    def _require(self, name: str, known: Collection[str], what: str) -> None:
        if name not in known:
            hint = did_you_mean(name, known) or f" Available: {listing(known)}."
            raise self._error(f"Unknown {what} `{name}`.{hint}")

    def _property(self, key: str, size: int, own_type: str | None) -> Vector:
        if own_type is None:
            self._require(key, self.projection.node_properties, "property")
            values = self.projection.node_properties[key].values
            if isinstance(values, Lists):
                raise self._error(f"`{key}` holds lists, which a filter cannot compare.")
            return values
        types = self.projection.relationships
        self._require(key, {k: 0 for own in types.values() for k in own.properties}, "property")
        return _relationship_values(types[own_type], key, size)

    def _has(self, labels: s.Labels, size: int, own_type: str | None) -> Mask:
        if labels.operator == "name" and own_type is not None:
            self._require(labels.name, self.projection.relationships, "relationship type")
            return np.full(size, labels.name == own_type)
        if labels.operator == "name":
            self._require(labels.name, self.projection.labels, "label")
            mask = self.projection.labels[labels.name]
            return np.ones(size, bool) if mask is None else mask
        tests = [self._has(operand, size, own_type) for operand in labels.operands]
        if labels.operator == "not":
            return ~tests[0]
        combine = np.logical_or if labels.operator == "any" else np.logical_and
        return functools.reduce(combine, tests) if tests else np.ones(size, bool)

    def _degrees(self, arguments: tuple[s.Expression, ...]) -> Vector:
        types, names = self.projection.relationships, set()
        for argument in arguments:
            if not isinstance(argument, s.Constant) or not isinstance(argument.value, str):
                raise self._error("degree() takes the names of types, as in degree('KNOWS').")
            self._require(argument.value, types, "relationship type")
            names.add(argument.value)
        degrees = np.zeros(self.projection.node_count, np.int64)
        for name in names or types:
            degrees += types[name].csr.degrees()
        return Primitives(degrees)


def _relationship_values(relationships: RelationshipSet, key: str, size: int) -> Vector:
    if key not in relationships.properties:
        return Primitives(np.broadcast_to(np.nan, size), np.ones(size, bool))
    values = relationships.properties[key].values
    missing = np.isnan(values)
    return Primitives(values, missing if missing.any() else None)
