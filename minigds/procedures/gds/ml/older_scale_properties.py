"""`gds.alpha.scaleProperties`, which takes two scalers that its successor does not."""

from __future__ import annotations

import functools

from minigds.procedures.gds.ml.scale_properties import ScalePropertiesConfig, scale_properties
from minigds.procedures.gds.ml.scalers import SCALERS, parse_scaler
from minigds.registry.algorithm import ALGORITHMS, algorithm
from minigds.registry.config import REQUIRED, option
from minigds.values.types import Value


class OlderScaleConfig(ScalePropertiesConfig):
    scaler: Value = option(
        REQUIRED,
        "A scaler of `gds.scaleProperties`, L1Norm or L2Norm.",
        type="String or Map",
        parse=functools.partial(parse_scaler, names=SCALERS),
    )


_CURRENT = ALGORITHMS["gds.scaleProperties"].specification
algorithm(
    "gds.alpha.scaleProperties",
    OlderScaleConfig,
    stream=_CURRENT.stream,
    summary=_CURRENT.summary,
    memory=_CURRENT.memory,
    modes=("stream", "mutate"),
    estimates=False,
)(scale_properties)
