import importlib.util
import sys

import pytest


@pytest.fixture(scope="session")
def tck_runner(shared):
    spec = importlib.util.spec_from_file_location("run_tck", shared / "conformance" / "run_tck.py")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
