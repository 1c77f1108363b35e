"""The pytest fixtures `minigds_db` and `minigds_server`. pytest loads this for every project, so
it imports the rest of minigds only when a test asks for one.
"""

from __future__ import annotations

from collections.abc import Iterator

import pytest

import minigds


@pytest.fixture
def minigds_db() -> Iterator[minigds.Database]:
    """A fresh database in memory, whose queries read files in the working directory."""
    with minigds.connect(import_dir=".") as database:
        yield database


@pytest.fixture
def minigds_server(minigds_db: minigds.Database) -> Iterator[minigds.Server]:
    """A Bolt server for `minigds_db`. Give its `uri` and `auth` to a driver."""
    with minigds.serve(minigds_db) as server:
        yield server
