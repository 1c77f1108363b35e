"""Users' algorithms: the view of a projection that they get, and the modes that they gain."""

from __future__ import annotations

import functools
import inspect
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from minigds.catalog.properties import node_values
from minigds.catalog.view import GraphView
from minigds.engine.context import Context
from minigds.engine.library import Procedure
from minigds.errors import ArgumentError, CypherTypeError, ProcedureError
from minigds.extensions.annotations import Annotation
from minigds.extensions.calling import cypher_value, signature_of, user_code
from minigds.registry.algorithm import USUAL_TAIL, Algorithm
from minigds.registry.config import REQUIRED, StoresProperty, Weighted, option
from minigds.registry.outcomes import NodeValues, as_vector
from minigds.registry.specification import Specification
from minigds.values.arrays import Array
from minigds.values.types import MAX_INTEGER, Value
from minigds.values.vectors import Primitives, Vector, arrays_of, vector_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Graph:
    """A projection as a user's algorithm sees it. Row `i` of each array is the node `node_ids[i]`.

    Every array is a read-only copy, so nothing that is done to one reaches the projection.
    """

    def __init__(self, view: GraphView, weight: str | None) -> None:
        self.__view, self.__weight = view, weight
        self.name = view.projection.name
        self.node_count = view.node_count
        self.node_ids = _frozen(view.node_ids.copy())

    @functools.cached_property
    def matrix(self) -> csr_array[Any]:
        """The adjacency matrix, of `relationshipWeightProperty` if the call names one."""
        return self.relationship_property(self.__weight)

    def relationship_property(self, key: str | None) -> csr_array[Any]:
        """The adjacency matrix of a property, or of ones. Parallel relationships add up."""
        matrix = self.__view.matrix(key)
        for array in (matrix.data, matrix.indices, matrix.indptr):
            _frozen(array)
        return matrix

    def node_property(self, key: str) -> Array:
        """A number for each node, NaN where it has none; or a row for each, if they are lists."""
        values = arrays_of(self.__view.node_property(key))
        if isinstance(values, Primitives):
            missing = values.missing
            return _frozen(
                values.values.copy()
                if missing is None
                else np.where(missing, np.nan, values.values)
            )
        try:
            return _frozen(np.array(self.__view.node_property(key, complete=True).to_list()))
        except ValueError:
            raise ProcedureError(f"The lists of `{key}` must all have one length.") from None

    def __repr__(self) -> str:
        return f"<Graph {self.name!r} with {self.node_count} nodes>"


def _frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array


class _UserConfig(Weighted, StoresProperty):
    pass


class _UserValues(NodeValues):
    def mutate(self, context: Context, graph: GraphView, config: Any) -> int:
        """A projection holds only numbers and lists of them."""
        (values,) = self.properties(config.mutate_property).values()
        self.stored = node_values(values, config.mutate_property)
        return super().mutate(context, graph, config)


def user_algorithm(name: str, code: Callable[..., Any], column: str) -> Iterator[Procedure]:
    signature = signature_of(code, name)
    own = list(signature.parameters.values())
    if not own or own[0].annotation not in (Graph, signature.empty, Any):
        raise ArgumentError(f"The first parameter of `{name}` must be of type minigds.Graph.")
    if not isinstance(column, str) or not column.isidentifier() or column == "nodeId":
        raise ArgumentError(f"`column` must be a name other than nodeId, not {column!r}.")
    keys = own[1:]
    each = _each_value(name, signature.return_annotation)

    def compute(view: GraphView, config: _UserConfig) -> NodeValues:
        graph = Graph(view, weight := config.relationship_weight_property)
        if weight is not None:
            view.require_relationship_property(weight)
        given = {
            key.name: getattr(config, f"own_{key.name}")
            for key in keys
            if f"own_{key.name}" in config.given
        }
        arguments = {
            key: types[key].conform(cypher_value(value, None, key), key, True)
            for key, value in given.items()
        }
        with user_code("algorithm", name):
            result = code(graph, **arguments)
        values = _node_values(result, view, each, f"the result of `{name}`")
        summary = {"nodeCount": view.node_count, "distribution": lambda: _distribution(values)}
        return _UserValues({column: values}, summary=summary)

    types = {k.name: Annotation.of_parameter(k, f"`{k.name}` of `{name}`") for k in keys}
    specification = Specification(
        name=name,
        config=_config_class(name, keys, types),
        description=inspect.getdoc(code) or "",
        memory=lambda size, config: 24 * size.nodes + 16 * size.relationships,
        stream=f"nodeId: Integer, {column}: {each.type.declared}",
        summary=f"nodeCount: Integer, distribution: Map, {USUAL_TAIL}",
        estimates=False,
    )
    return Algorithm(specification, compute).procedures()


def _config_class(
    name: str, parameters: list[inspect.Parameter], annotations: Mapping[str, Annotation]
) -> type[_UserConfig]:
    """A config key for each parameter, in camelCase, beside those that all algorithms take."""
    taken, options = {own.key.casefold() for own in _UserConfig.options.values()}, {}
    for parameter in parameters:
        first, *others = parameter.name.split("_")
        key = first + "".join(word.capitalize() for word in others)
        if key.casefold() in taken or parameter.kind is parameter.POSITIONAL_ONLY:
            raise ArgumentError(
                f"`{parameter.name}` of `{name}` cannot be a config key: it must be a keyword "
                "argument, and not one of the keys that all algorithms take. Rename it."
            )
        taken.add(key.casefold())
        annotation, what = annotations[parameter.name], f"`{key}` of `{name}`"
        if annotation.members[0].name in ("Node", "Relationship", "Path"):
            raise ArgumentError(f"An algorithm sees only ids. Declare {what} as an int.")
        default = REQUIRED
        if parameter.default is not parameter.empty:
            default = annotation.conform(cypher_value(parameter.default, None, what), what)
        options[f"own_{parameter.name}"] = option(
            default,
            "",
            key=key,
            type=annotation.type.declared,
            parse=functools.partial(annotation.conform, what=what),
        )
    return type(
        "Config", (_UserConfig,), {**options, "__annotations__": dict.fromkeys(options, "")}
    )


def _each_value(name: str, returns: Any) -> Annotation:
    """The type of one node's value."""
    what = f"the result of `{name}`"
    if typing.get_origin(returns) in (dict, Mapping):
        # The nodes that it leaves out get null.
        hints = (*(typing.get_args(returns)[1:] or [Any]), None)
        return Annotation(tuple(m for hint in hints for m in Annotation.of(hint, what).members))
    (member, *others) = Annotation.of(returns, what).members
    if others or member.name not in ("List", "Map", "Any"):
        raise ArgumentError(
            f"`{name}` must return a value for each node: annotate it `-> np.ndarray`, "
            "`-> list[float]` or `-> dict[int, float]`, say."
        )
    return member.items or Annotation.of(Any, what)


def _node_values(result: Any, view: GraphView, each: Annotation, what: str) -> Vector:
    _require_order(result, view, what)
    if isinstance(result, Mapping):
        if strangers := result.keys() - set(ids := view.node_ids.tolist()):
            raise CypherTypeError(f"A key of {what}, {strangers.pop()!r}, is not in `node_ids`.")
        result = [result.get(node_id) for node_id in ids]
    is_array = isinstance(result, np.ndarray) and not isinstance(result, np.ma.MaskedArray)
    if not (is_array and result.ndim in (1, 2) and result.dtype.kind in "biuf"):
        is_array, result = False, cypher_value(result, None, what)
    if not (is_array or isinstance(result, list)) or len(result) != view.node_count:
        found = f"{len(result)}" if is_array or isinstance(result, list) else "no list or array"
        raise CypherTypeError(
            f"There must be a value for each of the {view.node_count} nodes in {what}, "
            f"but it has {found}."
        )
    what = f"each value in {what}"
    if not is_array or not result.size or (result.dtype.kind == "u" and result.max() > MAX_INTEGER):
        values = [each.conform(v, what) for v in cypher_value(result, None, what)]
        if set(map(type, values)) - {type(None)} == {int, float}:  # such as 0 among ratios
            values = [None if value is None else float(value) for value in values]
        return vector_of(values)
    # All of an array's values have one type, so the first stands for the rest.
    return as_vector(
        np.array(result, np.array(each.conform(result[0].tolist(), what)).dtype, order="C")
    )


def _require_order(result: Any, view: GraphView, what: str) -> None:
    """Refuse what would pass for a list, and give its values to the wrong nodes."""
    if isinstance(result, set | frozenset):
        raise CypherTypeError(f"A set has no order, so {what} must be a list, array or dict.")
    if type(result).__name__ in ("Series", "DataFrame") and not any(
        np.array_equal(result.index, order) for order in (view.node_ids, np.arange(len(result)))
    ):
        raise CypherTypeError(
            f"The index of {what} is not in the order of `node_ids`. Return its `to_dict()` if "
            "it holds node ids, or else its `to_numpy()`."
        )


def _distribution(values: Vector) -> dict[str, Value]:
    """Of the values that are finite numbers."""
    numbers = arrays_of(values)
    if not isinstance(numbers, Primitives) or numbers.kind == "b":
        return {}
    found = numbers.values[numbers.present() & np.isfinite(numbers.values)]
    if not len(found):
        return {}
    return {"min": found.min().item(), "max": found.max().item(), "mean": float(found.mean())}
