"""What import-linter does not hold: no cycles between files, and families that load late."""

import ast
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest

import minigds

ROOT = Path(minigds.__file__).parent


def imported_names(node):
    """Imports inside functions count. Those only for type checking do not."""
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from imported_names(child)


def test_no_files_import_each_other_in_a_circle():
    files = {
        ".".join(file.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): file
        for file in ROOT.rglob("*.py")
    }
    imports = nx.DiGraph(
        (module, name if name in files else name.rpartition(".")[0])
        for module, file in files.items()
        for name in imported_names(ast.parse(file.read_text("utf-8")))
    )
    assert imports.has_edge("minigds.database", "minigds.transaction")
    assert not [group for group in nx.strongly_connected_components(imports) if len(group) > 1]


@pytest.mark.parametrize(
    ("query", "families"),
    [("RETURN toUpper('a')", []), ("RETURN apoc.coll.sum([1])", ["apoc"])],
)
def test_a_family_loads_when_a_name_of_its_is_used(query, families):
    script = (
        f"import sys, minigds; minigds.connect().run({query!r});"
        "print(*{m.split('.')[2] for m in sys.modules if m.startswith('minigds.procedures.')})"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert loaded.stdout.decode().split() == families
