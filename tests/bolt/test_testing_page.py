"""The driver's example in docs/testing.md, run as a user's own test file."""

import os
import re
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "testing.md"


def test_the_example_passes_with_no_set_up(tmp_path):
    example = re.search(r"## With the driver.*?```python\n(.*?)```", PAGE.read_text("utf-8"), re.S)
    (tmp_path / "test_mine.py").write_text(example[1])
    command = [sys.executable, "-m", "pytest", "-q", "-W", "error"]
    if not entry_points(group="pytest11", name="minigds") and not os.environ.get("CI"):
        command += ["-p", "minigds.pytest_plugin"]  # a checkout that is not installed
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "2 passed" in done.stdout, done.stdout + done.stderr
