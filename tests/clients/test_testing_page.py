"""This client's example in docs/testing.md."""

import re
from types import SimpleNamespace

from conftest import AUTH, CLIENT, ROOT


def test_the_example_passes(gds, uri):
    page = (ROOT / "docs" / "testing.md").read_text("utf-8")
    example = re.search(rf"`graphdatascience` {CLIENT}\.x:\s+```python\n(.*?)```", page, re.S)
    exec(example[1], names := {})
    # minigds is not in this environment, so `minigds serve` takes the fixture's place.
    names["test_the_karate_clubs_leader"](SimpleNamespace(uri=uri, auth=AUTH))
