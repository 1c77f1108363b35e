"""From one declaration of an algorithm to its procedures: the modes, and their estimates."""

from __future__ import annotations

import functools
import inspect
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from minigds.catalog.view import GraphView
from minigds.cypher.signatures import Access, parse_parameters
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.procedures.gds.catalog.common import job_view, require_known
from minigds.registry.config import AlgorithmConfig, Details
from minigds.registry.estimates import (
    ESTIMATE_COLUMNS,
    ESTIMATE_PARAMETERS,
    Size,
    estimate_row,
    is_description,
    size_of_unprojected,
)
from minigds.registry.outcomes import Outcome, require_database_nodes
from minigds.registry.procedure import Row, Wanted, procedure
from minigds.values.types import Value

F = TypeVar("F", bound=Callable[[GraphView, Any], Outcome])

USUAL_TAIL = "pre, compute, post, millis, nodePropertiesWritten, configuration"
_SHORTHANDS = {
    "pre": "preProcessingMillis: Integer",
    "compute": "computeMillis: Integer",
    "post": "postProcessingMillis: Integer",
    "configuration": "configuration: Map",
}
_STORING_SHORTHANDS = {
    "millis": "{mode}Millis: Integer",
    "nodePropertiesWritten": "nodePropertiesWritten: Integer",
    "relationshipsWritten": "relationshipsWritten: Integer",
}
_WEIGHT_KEYS = ("relationshipWeightProperty", "capacityProperty", "costProperty")
_OUTPUT_KEYS = ("mutateProperty", "writeProperty", "authProperty", "hubProperty")
_ACCESS: dict[str, Access] = {"mutate": "catalog", "write": "write"}
_ZEROS: dict[str, Callable[[], Value]] = {
    "Integer": int,
    "Float": float,
    "Boolean": bool,
    "Map": dict,
}


@dataclass(frozen=True, kw_only=True)
class Algorithm:
    """`summary` lists the columns of stats, mutate and write mode in their order.

    Beside `name: Type` it takes the shorthands of USUAL_TAIL and `relationshipsWritten`; `millis`
    is `mutateMillis` or `writeMillis`. Stats mode leaves out those that count what was stored.
    """

    name: str
    config: type[AlgorithmConfig]
    compute: Callable[[GraphView, Any], Outcome]
    memory: Callable[[Size, Any], float]  # the bytes that a run needs, beyond the projection
    stream: str = ""
    summary: str = ""
    summary_of: Mapping[str, str] = field(default_factory=dict)  # for modes that differ
    modes: tuple[str, ...] = (
        "stream",
        "stats",
        "mutate",
        "write",
    )  # "" streams under the bare name
    estimates: bool = True
    estimate_arguments_of: Mapping[str, str] = field(default_factory=dict)  # for modes that differ
    requires_undirected: bool = False

    @property
    def description(self) -> str:
        return inspect.cleandoc(self.compute.__doc__ or "")

    def columns(self, mode: str) -> str:
        if mode == "stream":
            return self.stream
        known = _SHORTHANDS | _STORING_SHORTHANDS
        parts = self.summary_of.get(mode, self.summary).split(", ")
        kept = [part for part in parts if mode != "stats" or part not in _STORING_SHORTHANDS]
        return ", ".join(known.get(part, part) for part in kept).format(mode=mode)

    def _check(self, context: Context, graph: GraphView, config: Any) -> None:
        """Refuse, before the work starts, a run that could not finish."""
        projection = graph.projection
        if self.requires_undirected and not graph.undirected:
            directed = [
                name for name in graph.types if not projection.relationships[name].undirected
            ]
            raise ProcedureError(
                f"{self.name} requires relationship projections to be UNDIRECTED. Selected "
                f"relationships {directed} are not. Project them with `orientation: 'UNDIRECTED'`."
            )
        if config.mode == "write":
            require_database_nodes(projection)
        elif config.mode == "mutate" and hasattr(config, "mutate_relationship_type"):
            projection.require_new_type(config.mutate_relationship_type)
        elif config.mode == "mutate" and hasattr(config, "mutate_property"):
            projection.require_new_property(config.mutate_property)
        if not config.sudo:
            context.reserve(self.memory(Size.of(graph), config), self.name)

    def run(
        self, mode: str, context: Context, graph_name: str, entries: Row | None, wanted: Wanted
    ) -> Iterator[Row | Batch]:
        clock = _Clock()
        config = self.config.parse(entries, mode)
        graph = job_view(context, self.name, graph_name, config)
        self._check(context, graph, config)
        row: dict[str, Value] = {"preProcessingMillis": clock.lap(), "configuration": config.echo}
        if not graph.node_count:
            _check_names(graph, config)
            if mode != "stream":
                columns = parse_parameters(self.columns(mode))
                yield {c.name: _ZEROS.get(c.declared, list)() for c in columns} | row
            return
        outcome = self.compute(graph, config)
        if mode == "stream":
            yield from outcome.stream(context, graph, wanted)
            return
        row["computeMillis"] = clock.lap()
        row |= {k: v() if callable(v) else v for k, v in outcome.summary.items() if k in wanted}
        row["postProcessingMillis"] = clock.lap()
        if mode != "stats":
            stored = (outcome.mutate if mode == "mutate" else outcome.write)(context, graph, config)
            row = {"nodePropertiesWritten": stored, "relationshipsWritten": stored} | row
            row[f"{mode}Millis"] = clock.lap()
        yield row

    def estimate(self, mode: str, context: Context, graph: Value, entries: Row | None) -> list[Row]:
        config = self.config.parse(entries, mode)
        if is_description(graph):
            size, projecting = size_of_unprojected(context, graph)
            parts = {"graph": projecting}
        else:
            view = job_view(context, self.name, graph, config)
            _check_names(view, config)
            size, parts = Size.of(view), {}
        return [estimate_row(context, size, parts | {"algorithm": self.memory(size, config)})]


def _check_names(graph: GraphView, config: AlgorithmConfig) -> None:
    """Refuse nodes and properties that the graph lacks, where no computation will look for them."""
    for name in sorted(config.given):
        option, value = config.options[name], getattr(config, name)
        if "Node or Integer" in option.type:
            ids = value if isinstance(value, list) else [value]
            graph.positions([node for node in ids if isinstance(node, int)], option.key)
        elif option.key in _WEIGHT_KEYS:
            graph.require_relationship_property(value)
        elif option.key.endswith("Property") and option.key not in _OUTPUT_KEYS:
            known = graph.projection.node_properties
            require_known([value], known, f"The `{option.key}` was not found in the graph")


class _Clock:
    def __init__(self) -> None:
        self._last = time.perf_counter()

    def lap(self) -> int:
        started, self._last = self._last, time.perf_counter()
        return int((self._last - started) * 1000)


def algorithm(name: str, config: type[AlgorithmConfig], **details: Any) -> Callable[[F], F]:
    """Declare an algorithm: a function of a view and a config. The details are `Algorithm`'s."""

    def declare(compute: F) -> F:
        declared = Algorithm(name=name, config=config, compute=compute, **details)
        for suffix in declared.modes:
            mode, full_name = suffix or "stream", f"{name}.{suffix}".rstrip(".")
            procedure(
                full_name,
                "graphName: String, configuration: Map = {}",
                declared.columns(mode),
                lazy=True,
                access=_ACCESS.get(mode, "read"),
                description=declared.description,
                details=Details(config, mode, declared),
            )(functools.partial(declared.run, mode))
            if declared.estimates:
                procedure(
                    f"{full_name}.estimate",
                    declared.estimate_arguments_of.get(mode, ESTIMATE_PARAMETERS),
                    ESTIMATE_COLUMNS,
                    description=f"The memory that `{full_name}` needs.",
                    details=Details(config, mode, declared),
                )(functools.partial(declared.estimate, mode))
        return compute

    return declare
