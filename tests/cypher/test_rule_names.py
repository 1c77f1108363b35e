import pytest

import minigds


@pytest.mark.parametrize(
    ("kind", "rest"), [("INDEX", "ON (n.id)"), ("CONSTRAINT", "REQUIRE n.id IS UNIQUE")]
)
def test_a_parameter_names_a_rule(db, kind, rest):
    def names():
        return [row["name"] for row in db.run(f"SHOW {kind}")]

    create, drop = f"CREATE {kind} $name IF NOT EXISTS FOR (n:P) {rest}", f"DROP {kind} $name"
    db.run(create, {"name": "by id"})
    assert "by id" in names()
    db.run(drop, {"name": "by id"})
    assert "by id" not in names()
    for statement, name in [(create, 1), (drop, 1), (drop, None)]:
        with pytest.raises(minigds.Error):
            db.run(statement, {"name": name})
