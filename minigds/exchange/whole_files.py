"""Reading a file that holds a whole graph."""

from __future__ import annotations

import os

from minigds.exchange.files import format_of, locate
from minigds.exchange.networks import read_network
from minigds.exchange.tabular import read_export
from minigds.exchange.whole import WholeGraph


def read_whole(text: str) -> WholeGraph | None:
    """None if the text names a table."""
    if not os.path.exists(text):
        return None
    path, _ = locate(text)
    kind = format_of(path)
    if kind in ("graphml", "gml"):
        return read_network(path, kind)
    return read_export(path, kind) if kind in ("sqlite", "parquet") else None
