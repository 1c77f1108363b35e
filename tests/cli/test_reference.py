import itertools
from pathlib import Path

from minigds.procedures import library
from minigds.registry import reference


def test_the_page_is_current():
    page = Path(__file__).parents[2] / "docs/procedures.md"
    written, current = (
        page.read_text("utf-8").splitlines(),
        reference.markdown(library()).splitlines(),
    )
    advice = "Run `python -m minigds.procedures > docs/procedures.md`."
    for old, new in itertools.zip_longest(written, current):
        assert old == new, advice


def test_the_page_has_every_name_and_a_section_per_algorithm():
    page = reference.markdown(library())
    assert "### gds.wcc\n" in page
    assert "### gds.wcc.stream" not in page
    for name in library().procedures:
        assert " " in name or name.removesuffix(".estimate") in page
    assert "CALL SHOW" not in page
    for function in library().functions.values():
        assert f"`{function.name}(" in page


def test_help_has_each_procedures_keys_and_columns():
    for name, procedure in library().procedures.items():
        text = reference.help_text(library(), name)
        keys = [option.key for option in reference.options_of(procedure)]
        assert not [word for word in [*keys, *procedure.columns] if word not in text], name


def test_help_on_an_algorithm_a_function_and_a_prefix(run):
    text = run(":help GDS.wcc").stdout
    assert "threshold: Float, default 0.0" in text
    assert "writeProperty: String, required\n      (write)" in text
    assert "toInteger(" in run(":help tointeger()").stdout
    assert "gds.graph.project " in run(":help gds.graph").stdout
