"""The specification of an algorithm: its name, config, modes, columns and needs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.registry.config import AlgorithmConfig
from minigds.registry.estimates import (
    Size,
)
from minigds.registry.outcomes import require_database_nodes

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


@dataclass(frozen=True, kw_only=True)
class Specification:
    """What an algorithm takes and gives, whatever computes it.

    `summary` lists the columns of stats, mutate and write mode in their order. Beside `name: Type`
    it takes the shorthands of USUAL_TAIL and `relationshipsWritten`; `millis` is `mutateMillis`
    or `writeMillis`. Stats mode leaves out those that count what was stored.
    """

    name: str
    config: type[AlgorithmConfig]
    description: str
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

    def columns(self, mode: str) -> str:
        if mode == "stream":
            return self.stream
        known = _SHORTHANDS | _STORING_SHORTHANDS
        parts = self.summary_of.get(mode, self.summary).split(", ")
        kept = [part for part in parts if mode != "stats" or part not in _STORING_SHORTHANDS]
        return ", ".join(known.get(part, part) for part in kept).format(mode=mode)

    def check(self, graph: GraphView, config: Any) -> None:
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
