import functools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import minigds
from minigds.errors import LimitError
from minigds.procedures.apoc.text_similarity import levenshtein


@given(st.text("abc", max_size=12), st.text("abc", max_size=12))
def test_levenshtein_agrees_with_its_definition(first, second):
    @functools.cache
    def edits(a, b):
        if not a or not b:
            return len(a + b)
        return min(edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0]))

    assert levenshtein(first, second) == edits(first, second)


def test_iterate_belongs_to_an_explicit_transaction(db):
    call = "CALL apoc.periodic.iterate('UNWIND $xs AS x RETURN x', 'CREATE ({x: 1 / x})', $config)"
    with db.transaction() as tx:
        tx.run(call, config={"batchSize": 1, "params": {"xs": [1, 1]}})
        with pytest.raises(minigds.Error, match="zero"):
            tx.run(call, config={"batchSize": 1, "params": {"xs": [1, 0]}})
        assert tx.run("MATCH (n) RETURN count(n)").single()[0] == 2
        tx.rollback()
    assert db.run("MATCH (n) RETURN count(n)").single()[0] == 0


@pytest.mark.parametrize("config", ["", ", nullValues: ['x']"])
def test_skip_and_limit_count_across_blocks(db, tmp_path, config):
    (tmp_path / "n.csv").write_text("n\n" + "".join(f"{n}\n" for n in range(400_000)))
    result = db.run(
        f"""CALL apoc.load.csv('n.csv', {{skip: 200000, limit: 150000{config}}})
        YIELD lineNo, map, list WHERE toInteger(map.n) = lineNo AND list[0] = map.n
        RETURN min(lineNo), count(*)"""
    )
    assert result.values() == [[200_000, 150_000]]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("number.arabicToRoman(1999)", "MCMXCIX"),
        ("text.toUpperCase('FOO BAR')", "FOO_BAR"),
        ("""text.toCypher({a: "it's", d: date('2020')})""", r"{a:'it\'s',d:date('2020-01-01')}"),
        ("temporal.formatDuration(duration('PT6.007S'), 'ss.SSS')", "06.007"),
        ("coll.frequenciesAsMap([null, [1], [1]])", {"null": 1, "[1]": 2}),
        ("math.tanh(1e9)", 1.0),
        ("date.format(0, 's', 'HH:mm', '+01:00')", "01:00"),
    ],
)
def test_the_right_answer_where_apoc_gives_another(db, call, expected):
    assert db.run(f"RETURN apoc.{call}").single()[0] == expected


@pytest.mark.parametrize(
    "call",
    [
        "text.repeat('ab', 9000000000000)",
        "text.lpad('a', 9000000000000)",
        "text.random(9000000000000)",
        "coll.fill('a', 9000000000000)",
        "coll.combinations(range(1, 100), 50)",
        "text.distance(apoc.text.repeat('a', 200000), apoc.text.repeat('b', 200000))",
    ],
)
def test_what_is_too_large_is_refused(db, call):
    with pytest.raises(LimitError):
        db.run(f"RETURN apoc.{call}")


@pytest.mark.parametrize(("value", "valid"), [("30s", True), ("1m30s", True), ("soon", False)])
def test_checking_a_setting(db, value, valid):
    call = "CALL dbms.checkConfigValue('db.transaction.timeout', $value)"
    assert db.run(call, value=value).single()["valid"] is valid
