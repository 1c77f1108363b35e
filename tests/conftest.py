import importlib.util
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import minigds
from minigds.kernels.runtime.workers import Workers

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("MINIGDS_EXAMPLES", "40")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def db(tmp_path):
    """An empty database in memory, which imports from `tmp_path`."""
    with minigds.connect(import_dir=tmp_path) as database:
        yield database


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data and conformance cases, which lies beside the checkout."""
    folder = Path(os.environ.get("MINIGDS_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "conformance").is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs the reference data in ../shared (or MINIGDS_SHARED), which is not ours to ship")
    return folder


@pytest.fixture(params=["uncompiled", "compiled"])
def both_ways(request, monkeypatch):
    """Runs a test twice: with every kernel as plain Python, and compiled on threads."""
    monkeypatch.setattr(Workers, "force_compiled", request.param == "compiled")


@pytest.fixture(scope="session")
def tck_runner(shared):
    spec = importlib.util.spec_from_file_location("run_tck", shared / "conformance" / "run_tck.py")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
