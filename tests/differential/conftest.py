import contextlib
import json
import lzma
from pathlib import Path

import pytest

from tests.differential.harness import EXPLORING, RECORDING, REFERENCE, Reference, Twins
from tests.reference.server import reference_server

RECORDINGS = Path(__file__).parents[2] / "fixtures" / "reference"


@pytest.fixture(scope="session")
def reference():
    """The live reference server, or None."""
    with contextlib.ExitStack() as stack:
        uri = stack.enter_context(reference_server()) if REFERENCE == "start" else REFERENCE
        yield uri and stack.enter_context(contextlib.closing(Reference(uri)))


@contextlib.contextmanager
def _answers_in(name):
    file = RECORDINGS / f"{name}.json.xz"
    answers = {} if REFERENCE else json.loads(lzma.decompress(file.read_bytes()))
    yield answers
    if RECORDING:
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(lzma.compress(json.dumps(answers, separators=(",", ":")).encode()))


@pytest.fixture(scope="module")
def recording(request):
    """The reference's answers to a test file. Record a file's tests all at once."""
    with _answers_in(request.path.stem.removeprefix("test_")) as answers:
        yield answers


@pytest.fixture
def family_twins(request, reference, family):
    """`twins` for a test with a `family` parameter. Each family is recorded in its own file."""
    with (
        _answers_in(f"{request.path.stem.removeprefix('test_')}/{family}") as answers,
        contextlib.closing(Twins(reference, answers)) as both,
    ):
        yield both


@pytest.fixture
def twins(reference, recording):
    """minigds and the reference server, both empty."""
    with contextlib.closing(Twins(reference, {} if EXPLORING else recording)) as both:
        yield both
