"""Where a query may write, and what comes back from the files."""

import os
import stat

import pytest

import minigds
from minigds import errors

GRAPH = """
CREATE (a:A {k: 1, t: 'x,"y"\\r\\n<é>', f: 0.5})-[:R {w: 2}]->(b:A:B {k: 2}),
  (b)-[:`S t`]->(:C {k: 3})
"""
CONTENTS = """
MATCH (n) OPTIONAL MATCH (n)-[r]->(m)
RETURN apoc.coll.sort(labels(n)), n.k, n.t, n.f, type(r), r.w, m.k ORDER BY n.k
"""


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def source(out):
    with minigds.connect(out / "g.db", export_dir=out) as db:
        db.run(GRAPH)
        yield db


def test_no_file_is_written_by_default(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(errors.ProcedureError, match="export_dir"):
        db.run("CALL apoc.export.csv.all('a.csv', {})")
    with pytest.raises(errors.ProcedureError, match="stream: true"):
        db.run("CALL apoc.export.csv.all(null, {})")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "name",
    [
        "../a",
        "file:///../a",
        "file:%2e%2e/a",
        "link/a",
        "sub/a",
        "g.db",
        "g.db-wal",
        "g.db-journal",
        ".",
        "a\0",
        "a.py",
        "x" * 300,
        "s3://b/a",
    ],
)
def test_a_file_stays_inside_the_folder_and_off_the_database(source, out, name):
    (out / "link").symlink_to(out.parent)
    before = set(out.parent.iterdir()), set(out.iterdir())
    with pytest.raises(errors.ProcedureError):
        source.run("CALL apoc.export.json.all($name)", name=name)
    assert (set(out.parent.iterdir()), set(out.iterdir())) == before
    assert source.check().nodes == 3


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_an_export_is_as_private_as_its_database(source, out):
    source.path.chmod(0o600)
    source.run("CALL apoc.export.cypher.all('file:///a.cypher', {separateFiles: true})")
    files = sorted(out.glob("a.*"))
    assert [file.name.split(".")[1] for file in files] == [
        "cleanup",
        "nodes",
        "relationships",
        "schema",
    ]
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}


def test_a_failed_export_leaves_the_earlier_file(source, out):
    (out / "a.xml").write_text("earlier")
    source.run("CREATE ({k: $k})", k="\x01")
    with pytest.raises(errors.UnsupportedError):
        source.run("CALL apoc.export.graphml.all('a.xml', {})")
    with pytest.raises(errors.AccessModeError):
        source.run("CALL apoc.export.csv.query('CREATE () RETURN 1', 'a.xml', {})")
    assert (out / "a.xml").read_text() == "earlier"


@pytest.mark.parametrize(
    ("export", "load"),
    [
        ("json.all('a')", "json('a', {cleanup: true})"),
        ("graphml.all('a', {useTypes: true})", "graphml('a', {readLabels: true})"),
        (
            "csv.all('a.csv', {bulkImport: true})",
            "csv([l IN ['A', 'A.B', 'C'] | {fileName: 'a.nodes.' + l + '.csv'}], "
            "[t IN ['R', 'S t'] | {fileName: 'a.relationships.' + t + '.csv'}], {})",
        ),
    ],
)
def test_a_round_trip(source, out, export, load):
    source.run(f"CALL apoc.export.{export}")
    with minigds.connect(import_dir=out) as target:
        for label in "ABC":
            target.run(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.neo4jImportId IS UNIQUE")
        with pytest.raises(errors.CypherArithmeticError):
            target.run(f"CALL apoc.import.{load} YIELD nodes RETURN nodes / 0")
        target.run(f"CALL apoc.import.{load}")
        assert list(target.run(CONTENTS)) == list(source.run(CONTENTS))


def test_relationships_find_the_nodes_of_an_earlier_import(source, out):
    source.run("CALL apoc.export.json.all('a')")
    lines = (out / "a").read_bytes().split(b"\n")
    (out / "nodes").write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines[:3]))
    (out / "links").write_bytes(b"\n".join(lines[3:]))
    with minigds.connect(import_dir=out) as target:
        for label in "ABC":
            target.run(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.neo4jImportId IS UNIQUE")
        with pytest.raises(errors.ProcedureError, match="not there"):
            target.run("CALL apoc.import.json('links')")
        target.run_script("CALL apoc.import.json('nodes'); CALL apoc.import.json('links')")
        assert list(target.run(CONTENTS)) == list(source.run(CONTENTS))


@pytest.mark.parametrize(
    "text",
    ["", "a,b", "<graphml><node/></graphml>", "<a><edge source='x' target='y'/></a>", "<html/>"],
)
def test_faulty_graphml_is_refused(tmp_path, text):
    (tmp_path / "a").write_text(text)
    with pytest.raises(errors.ProcedureError, match="not valid GraphML"):
        minigds.connect(import_dir=tmp_path).run("CALL apoc.import.graphml('a', {})")


@pytest.mark.parametrize("text", ["=1+1", "@a", " -a", "+a"])
def test_text_in_csv_is_no_formula(db, text):
    db.run("CREATE (n {z: -1.0 / 0, zz: '-5'}) SET n[$text] = $text", text=text)

    def exported(**config):
        call = "CALL apoc.export.csv.all(null, $config)"
        return db.run(call, config={"stream": True, **config}).single()["data"]

    assert exported().count(f'"\'{text}"') == 2
    assert '"-Infinity","-5"' in exported()
    assert exported(escapeFormulas=False).count(f'"{text}"') == 2


def test_a_bulk_export_keeps_text_that_looks_like_a_formula(source, out):
    source.run("CREATE (:D {t: '=1+1'})")
    source.run("CALL apoc.export.csv.all('a.csv', {bulkImport: true})")
    assert '"=1+1"' in (out / "a.nodes.D.csv").read_text()


def test_a_link_to_a_file_outside_is_not_written_through(source, out):
    (kept := out.parent / "kept").write_text("kept")
    (out / "a.nodes.cypher").symlink_to(kept)
    with pytest.raises(errors.ProcedureError, match="leads out"):
        source.run("CALL apoc.export.cypher.all('a.cypher', {separateFiles: true})")
    assert kept.read_text() == "kept"
