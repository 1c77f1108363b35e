import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config


@pytest.fixture
def cell(tmp_path):
    config = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell.instance(config=config, ipython_dir=str(tmp_path))
    shell.run_cell("%load_ext minigds\nimport minigds").raise_error()
    yield shell.run_cell
    shell.cleanup()
    InteractiveShell.clear_instance()


def test_a_cell_gives_a_data_frame_and_takes_variables_as_parameters(cell):
    cell("""name = "O'Hare {x} $y" """)
    assert cell("%%cypher\nCREATE (:City {name: $name})").success
    frame = cell("%%cypher\nCREATE (); MATCH (c:City) RETURN c.name AS name").result
    assert frame.to_dict("list") == {"name": ["O'Hare {x} $y"]}
    assert cell("%cypher RETURN size($name) AS n").result["n"].tolist() == [13]


def test_choosing_the_database_and_the_output(cell, capsys):
    cell("one = minigds.connect(); one.run('CREATE (), ()')")
    assert cell("%cypher MATCH (n) RETURN count(*) AS n").result["n"][0] == 2
    cell("two = minigds.connect()")
    assert not cell("%cypher RETURN 1").success
    assert "Say which database" in capsys.readouterr().err
    cell("%%cypher two -o frame\nMATCH (n) RETURN count(*) AS n")
    assert cell("frame.n[0]").result == 0


def test_an_error_has_a_caret_and_no_traceback(cell, capsys):
    assert not cell("%%cypher\nRETRN 1").success
    shown = capsys.readouterr()
    assert "RETRN 1\n^" in shown.err
    assert "Traceback" not in shown.out + shown.err


def test_a_result_shows_as_an_escaped_table(cell, db):
    result = db.run("UNWIND range(1, 500) AS i RETURN '</td><script>A&M' AS `<b>`")
    page = InteractiveShell.instance().display_formatter.format(result)[0]["text/html"]
    assert "<th>&lt;b&gt;</th>" in page
    assert page.count("<td>&lt;/td&gt;&lt;script&gt;A&amp;M</td>") == 100
    assert "rows: 500 (the first 100 are shown)" in page
