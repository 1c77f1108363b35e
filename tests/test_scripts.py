"""Replays each `.cypher` file under tests/scripts and fixtures/walkthroughs on a fresh database.

A statement ends with `;`. After a line `----` comes what it must give, up to a blank line: a
table of literals, or an error's class and a part of its message. Other statements only have to
succeed. In a table, `~0.333` stands for any float that rounds to it, and `_` for any value.
"""

import re
from pathlib import Path

import pytest

import minigds
from minigds.cypher.parser.tokens import split_script
from minigds.values.text import literal

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted(
    path
    for folder in ("tests/scripts", "fixtures/walkthroughs")
    for path in (ROOT / folder).rglob("*.cypher")
)
# Walk-throughs must run as they are, so there the expected part is commented out with `// `.
EXPECTATION = re.compile(r"^(?:// )?----\n((?:.+\n?)+)", re.MULTILINE)


def cells(line):
    return [cell.strip() for cell in re.split(r"(?:^| )\|(?= |$)", line.strip())[1:-1]]


def matches(expected, actual):
    pattern = re.split(r"(~-?\d+\.\d+)", expected)
    found = re.fullmatch(
        "".join(r"([-\d.E]+)" if i % 2 else re.escape(part) for i, part in enumerate(pattern)),
        actual,
    )
    return expected == "_" or (
        found is not None
        and all(
            round(float(value), len(wanted.partition(".")[2])) == float(wanted[1:])
            for value, wanted in zip(found.groups(), pattern[1::2], strict=True)
        )
    )


def check(db, statement, expected):
    if not expected[0].startswith("|"):
        kind, _, message = " ".join(expected).partition(": ")
        with pytest.raises(minigds.Error) as raised:
            db.run(statement)
        assert type(raised.value).__name__ == kind, f"{statement}\n{raised.value}"
        assert message in str(raised.value), statement
        return
    result = db.run(statement)
    header, *rows = map(cells, expected)
    actual = [[literal(value) for value in row] for row in result.values()]
    assert result.keys() == header, statement
    assert len(actual) == len(rows), f"{statement}\n{actual}"
    for row, got in zip(rows, actual, strict=True):
        assert all(map(matches, row, got)) and len(row) == len(got), f"{statement}\n{actual}"


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_script(path):
    parts = EXPECTATION.split(path.read_text("utf-8"))
    assert len(parts) > 1, "a script must expect something"
    with minigds.connect(import_dir=path.parent) as db:
        for text, expected in zip(parts[::2], parts[1::2], strict=False):
            *setup, last = split_script(text)
            for statement in setup:
                db.run(statement.text)
            check(db, last.text, [line.removeprefix("// ") for line in expected.splitlines()])
        db.run_script(parts[-1])
