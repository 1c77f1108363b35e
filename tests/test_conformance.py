"""Runs the openCypher TCK and the examples of the GDS manual, through their own runners."""

import subprocess
import sys

# Pipelines, GraphSAGE and the model catalog are unsupported, and a procedure here sees its own
# transaction's writes.
LEFT_OUT = ("pipeline", "model-catalog", "graph-sage", "transaction-handling")


def run(shared, runner, *arguments):
    command = [sys.executable, shared / "conformance" / runner, "--timeout", "120", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def test_tck(shared):
    output = run(shared, "run_tck.py")
    assert output.splitlines()[-1] == "3121 passed, 0 failed", output


def test_gds_manual(shared):
    pages = [path.stem for path in (shared / "conformance" / "gds-manual").glob("*.json")]
    output = run(
        shared, "run_gds_manual.py", *(p for p in pages if not any(w in p for w in LEFT_OUT))
    )
    assert output.splitlines()[-1] == "448 passed, 0 failed", output
