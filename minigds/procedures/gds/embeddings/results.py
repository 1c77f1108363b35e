"""What the embedding algorithms share."""

from __future__ import annotations

from minigds.errors import ProcedureError
from minigds.procedures.gds.randomised import Randomised
from minigds.registry.config import StoresProperty

STREAM = "nodeId: Integer, embedding: List of Float"
SUMMARY = "nodeCount: Integer, nodePropertiesWritten, pre, compute, millis, configuration"
MOST_DIMENSIONS = 1 << 20


class EmbeddingConfig(StoresProperty, Randomised):
    pass


def require_sane_dimension(key: str, dimension: int) -> None:
    """Even `sudo`, which lifts the memory limit, does not lift this one."""
    if dimension > MOST_DIMENSIONS:
        raise ProcedureError(
            f"Value for `{key}` was `{dimension}`, but the limit is {MOST_DIMENSIONS}. "
            "128 to 1024 is usual."
        )
