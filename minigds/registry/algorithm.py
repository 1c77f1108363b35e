"""`@algorithm`: from a specification and what computes it to a procedure for each mode."""

from __future__ import annotations

import functools
import inspect
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from minigds.catalog.projection import Projection
from minigds.catalog.view import GraphView
from minigds.cypher.signatures import Access, parse_parameters
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.engine.library import LIBRARY, Procedure
from minigds.kernels.runtime.workers import Workers
from minigds.registry.config import AlgorithmConfig, Details, require_known
from minigds.registry.estimates import (
    ESTIMATE_COLUMNS,
    ESTIMATE_PARAMETERS,
    Size,
    estimate_row,
    is_description,
    size_of_unprojected,
)
from minigds.registry.outcomes import Outcome
from minigds.registry.procedure import Row, Wanted, job_view, procedure_of
from minigds.registry.specification import Specification
from minigds.values.types import Value

F = TypeVar("F", bound=Callable[[GraphView, Any], Outcome])

USUAL_TAIL = "pre, compute, post, millis, nodePropertiesWritten, configuration"
_WEIGHT_KEYS = ("relationshipWeightProperty", "capacityProperty", "costProperty")
_OUTPUT_KEYS = ("mutateProperty", "writeProperty", "authProperty", "hubProperty")
_ACCESS: dict[str, Access] = {"mutate": "catalog", "write": "write"}
_ZEROS: dict[str, Callable[[], Value]] = {
    "Integer": int,
    "Float": float,
    "Boolean": bool,
    "Map": dict,
}


@dataclass(frozen=True)
class Algorithm:
    """A specification, and a function that computes it on a projection in memory."""

    specification: Specification
    compute: Callable[[GraphView, Any], Outcome]

    def __call__(self, projection: Projection, entries: Row, workers: Workers) -> Outcome:
        """Compute outside any statement, with the config of stream mode."""
        config = self.specification.config.parse(entries, "stream")
        graph = GraphView(projection, workers, config.node_labels, config.relationship_types)
        self.specification.check(graph, config)
        return self.compute(graph, config)

    def procedures(self) -> Iterator[Procedure]:
        spec = self.specification
        for suffix in spec.modes:
            mode, name = suffix or "stream", f"{spec.name}.{suffix}".rstrip(".")
            details = Details(spec.config, mode, spec)
            yield procedure_of(
                name,
                "graphName: String, configuration: Map = {}",
                spec.columns(mode),
                functools.partial(self._run, mode),
                lazy=True,
                access=_ACCESS.get(mode, "read"),
                description=spec.description,
                details=details,
            )
            if spec.estimates:
                yield procedure_of(
                    f"{name}.estimate",
                    spec.estimate_arguments_of.get(mode, ESTIMATE_PARAMETERS),
                    ESTIMATE_COLUMNS,
                    functools.partial(self._estimate, mode),
                    description=f"The memory that `{name}` needs.",
                    details=details,
                )

    def _run(
        self, mode: str, context: Context, graph_name: str, entries: Row | None, wanted: Wanted
    ) -> Iterator[Row | Batch]:
        spec, clock = self.specification, _Clock()
        config = spec.config.parse(entries, mode)
        graph = job_view(context, spec.name, graph_name, config)
        spec.check(graph, config)
        if not config.sudo:
            context.reserve(spec.memory(Size.of(graph), config), spec.name)
        row: dict[str, Value] = {"preProcessingMillis": clock.lap(), "configuration": config.echo}
        if not graph.node_count:
            _check_names(graph, config)
            if mode != "stream":
                columns = parse_parameters(spec.columns(mode))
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

    def _estimate(
        self, mode: str, context: Context, graph: Value, entries: Row | None
    ) -> list[Row]:
        spec = self.specification
        config = spec.config.parse(entries, mode)
        if is_description(graph):
            size, projecting = size_of_unprojected(context, graph)
            parts = {"graph": projecting}
        else:
            view = job_view(context, spec.name, graph, config)
            _check_names(view, config)
            size, parts = Size.of(view), {}
        return [estimate_row(context, size, parts | {"algorithm": spec.memory(size, config)})]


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


ALGORITHMS: dict[str, Algorithm] = {}
"""The built-in ones by name, as their modules are imported."""


def algorithm(name: str, config: type[AlgorithmConfig], **details: Any) -> Callable[[F], F]:
    """Declare a function of a view and a config. The details are `Specification`'s fields."""

    def declare(compute: F) -> F:
        description = inspect.cleandoc(compute.__doc__ or "")
        spec = Specification(name=name, config=config, description=description, **details)
        ALGORITHMS[name] = Algorithm(spec, compute)
        for declared in ALGORITHMS[name].procedures():
            LIBRARY.add(declared)
        return compute

    return declare
