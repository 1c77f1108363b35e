"""Scaling node properties into one list for each node."""

from __future__ import annotations

import functools

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.procedures.gds.features import feature_width, property_matrix
from minigds.procedures.gds.ml.scalers import PROPERTY_SCALERS, parse_scaler, scale
from minigds.registry.algorithm import algorithm
from minigds.registry.config import REQUIRED, StoresProperty, option
from minigds.registry.outcomes import NodeValues
from minigds.values.types import Value


class ScalePropertiesConfig(StoresProperty):
    node_properties: list[str] = option(REQUIRED, "The properties to scale: numbers or lists.")
    scaler: Value = option(
        REQUIRED,
        "MinMax, Max, Mean, StdScore, Center, Log, or a map such as {type: 'Log', offset: 1}.",
        type="String or Map",
        parse=functools.partial(parse_scaler, names=PROPERTY_SCALERS),
    )

    def check(self) -> None:
        super().check()
        if not self.node_properties:
            raise ProcedureError("`nodeProperties` must not be empty: name a property to scale.")


@algorithm(
    "gds.scaleProperties",
    ScalePropertiesConfig,
    stream="nodeId: Integer, scaledProperty: List of Float",
    summary="scalerStatistics: Map, pre, compute, millis, post, nodePropertiesWritten, "
    "configuration",
    memory=lambda size, config: size.nodes * (8 + 24 * feature_width(size, config.node_properties)),
)
def scale_properties(graph: GraphView, config: ScalePropertiesConfig) -> NodeValues:
    """Scale each property over all nodes, lists index by index, and join them in one list.

    MinMax is (x - min) / (max - min), Max is x over the largest absolute value, Mean is
    (x - mean) / (max - min), StdScore is (x - mean) over the population's standard deviation,
    Center is x - mean, and Log is ln(x + offset). A missing value gives NaN, and counts in no
    statistic. Where the divisor is below 1e-15, every node gets 0.
    """
    scaled = {
        key: scale(property_matrix(graph, key, graph.node_property(key)), config.scaler)
        for key in config.node_properties
    }
    parts = [scaled[key].values for key in config.node_properties]
    statistics = {key: result.statistics for key, result in scaled.items()}
    joined = parts[0] if len(parts) == 1 else np.hstack(parts)
    return NodeValues({"scaledProperty": joined}, summary={"scalerStatistics": statistics})
