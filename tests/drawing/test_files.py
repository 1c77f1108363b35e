"""Saving pictures: from Python, the command line, the shell and a notebook."""

import html
import io
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from PIL import Image

import minigds
from minigds.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with minigds.connect("two.db") as db:
        db.run("CREATE ({name: 'A', c: 1})-[:R]->({name: 'B', c: 2})")


def cli(*arguments, script=None):
    return CliRunner().invoke(main, arguments, input=script)


def test_names_stay_text_in_svg_and_png(db, awkward):
    names = [name[:25] for name in awkward]
    db.run("UNWIND $names AS name CREATE ({name: name})", names=[*names, "bell\a"])
    picture = db.draw("out.svg", color="name", title="$a$ & <b>")
    texts = [element.text for element in ElementTree.parse("out.svg").iterfind(".//{*}text")]
    assert [texts.count(name) for name in names] == [2] * len(names)  # a label and the legend
    assert "$a$ & <b>" in texts and "bell " in texts
    image = Image.open(io.BytesIO(picture.png())).convert("RGB")  # as a formula, one would fail
    colours = {"#" + bytes(colour).hex().upper() for _, colour in image.getcolors(1 << 24)}
    assert colours >= {dot.fill[0].colour for dot in picture.scene.dots}


def test_letters_without_a_font_are_reported(db):
    db.run("CREATE ({name: $name})", name="\U00013000\U0010fffd")
    assert "lack some letters" in db.draw("out.png").notes[-1]


def test_another_process_draws_the_same_bytes():
    assert cli("demo", "--db", "demo.db").exit_code == 0
    before = Path("demo.db").read_bytes()
    command = ["draw", "demo.db", "--color", "community", "--label", "name", "-o"]
    assert cli(*command, "a.svg").output == "Drew a.svg: 30 nodes, 77 relationships.\n"
    root = str(Path(minigds.__file__).parents[1])
    here = Path.cwd()
    command[1] = str(here / "demo.db")
    subprocess.run(
        [sys.executable, "-m", "minigds", *command, here / "b.svg"], check=True, cwd=root
    )
    assert Path("a.svg").read_bytes() == Path("b.svg").read_bytes()
    assert Path("demo.db").read_bytes() == before


def test_only_pictures_are_replaced():
    Path("index.html").write_text("<!DOCTYPE html><p>My own page")
    Path("link.png").symlink_to("two.db")
    Path("copy.svg").write_bytes(Path("two.db").read_bytes())
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for name in ("two.db", "index.html", "link.png", "copy.svg", "no/such.png", "out.pdf"):
        result = cli("draw", "two.db", "-o", name)
        assert result.exit_code == 1 and result.output.startswith("Error:")
    assert {path: path.read_bytes() for path in before} == before
    assert not Path("out.pdf").exists()
    for title in ("First", "Second"):
        assert cli("draw", "two.db", "--title", title).exit_code == 0
        assert f"<h1>{title}</h1>" in Path("two.html").read_text()


def test_a_full_disk_leaves_the_old_picture(towns, monkeypatch):
    towns.draw("out.html")
    before = {path: path.read_bytes() for path in Path().iterdir()}

    def half(path, content):
        with path.open("wb") as file:
            file.write(content[:100])
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", half)
    with pytest.raises(OSError, match="No space"):
        towns.draw("out.html", color="community")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "rustworkx", None)
    assert 'pip install ".[viz]"' in cli("draw", "two.db").output


def test_the_shell_draws_its_projections_parameters_and_open_transaction():
    script = """
        CALL gds.graph.project('g', '*', '*');
        :draw --graph g --query "CALL gds.wcc.stream('g')" -o "my graph.html"
        :param least => 2
        :begin
        CREATE ({name: 'C', c: 3}), ({name: 'D', c: 4});
        :draw --query 'MATCH (n) WHERE n.c >= $least RETURN n'
        :rollback
    """
    result = cli("run", "--db", "two.db", script=script)
    assert result.exit_code == 0, result.output
    assert "<h1>2 nodes, 1 relationship</h1>" in Path("my graph.html").read_text()
    assert "<h1>3 nodes, 0 relationships</h1>" in Path("two.html").read_text()
    assert "--color" in cli("run", script=":draw --colr c").output


def test_a_notebook_gets_the_page_and_a_still(towns):
    from IPython.core.formatters import DisplayFormatter

    picture = towns.draw(color="community")
    shown, _ = DisplayFormatter().format(picture)
    assert html.unescape(re.search('srcdoc="([^"]*)"', shown["text/html"])[1]) == picture.html()
    assert shown["image/png"] and shown["text/plain"] == "<Picture: 6 nodes, 7 relationships>"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_a_picture_is_as_private_as_its_database():
    Path("two.db").chmod(0o600)
    assert cli("draw", "two.db").exit_code == 0
    with minigds.connect("two.db") as db:
        picture = db.draw()
    picture.save("later.html")
    assert [Path(name).stat().st_mode & 0o077 for name in ("two.html", "later.html")] == [0, 0]
