"""Whole entities cost what they have: an inverted index in memory, and single segments on disk."""

import random

import pytest

import minigds
from minigds.store.file import segments
from tests.seeds import seeds

NODES = 600
FILL = """UNWIND $nodes AS node CREATE (n:$(node.labels)) SET n = node.properties"""


def draw_node(rng, number):
    """Keys that all have, that neighbours share, and that are scattered."""
    keys = {"all", f"near{number // 20}", f"far{rng.randrange(60)}"}
    keys -= {"all"} if 200 < number < 260 else set()
    labels = {f"L{number // 15}", f"M{rng.randrange(40)}"} if number % 7 else set()
    return {"labels": sorted(labels), "properties": dict.fromkeys(sorted(keys), number)}


def read(runner, ids):
    query = "UNWIND $ids AS i MATCH (n) WHERE id(n) = i RETURN i, n, labels(n), keys(n), n.all"
    found = {}
    for i, node, labels, keys, value in runner.run(query, ids=ids):
        assert (set(labels), set(keys), value) == (node.labels, set(node), node["all"])
        found[i] = {"labels": sorted(labels), "properties": dict(node)}
    return found


@pytest.mark.parametrize("seed", seeds(1))
def test_reads_follow_a_model_through_writes_and_reopening(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "MAX_ROWS", 2 + seed)
    rng, path = random.Random(seed), tmp_path / "graph.db"
    model = {number: draw_node(rng, number) for number in range(NODES)}
    with minigds.connect(path) as db:
        db.run(FILL, nodes=list(model.values()))
    for _ in range(3):
        with minigds.connect(path) as db, minigds.connect(path) as other:
            snapshot, before = db.transaction(read_only=True), dict(model)
            for _ in range(14):
                tx, changed = rng.choice([db, db, other]).transaction(), dict(model)
                for i in rng.sample(list(model), rng.choice([1, 1, 3])):
                    node = changed.pop(i)
                    if rng.random() < 0.7:
                        tx.run("MATCH (n) WHERE id(n) = $i DELETE n", i=i)
                    else:
                        key = f"far{rng.randrange(70)}"
                        tx.run("MATCH (n) WHERE id(n) = $i SET n[$key] = -1", i=i, key=key)
                        changed[i] = node | {"properties": node["properties"] | {key: -1}}
                    assert read(tx, [i]).get(i) == changed.get(i)
                if rng.random() < 0.8:
                    tx.commit()
                    model = changed
                else:
                    tx.rollback()
                ids = rng.choices(range(NODES), k=rng.choice([1, 1, 2, 30]))
                assert read(db, ids) == {i: model[i] for i in ids if i in model}
            assert read(snapshot, list(range(NODES))) == before
            snapshot.rollback()
            assert read(db, list(range(NODES))) == model
            assert db.shared.store.state.memberships["label"]._indexed
            db.check()


def test_one_node_reads_only_its_segments(tmp_path, monkeypatch):
    with minigds.connect(path := tmp_path / "graph.db") as db:
        db.run("UNWIND range(0, 299) AS i CREATE ({e: range(i, i + 3999), text: 'x' + i})")
        db.run("UNWIND range(0, 49) AS i CREATE (n) SET n['other' + i] = 'y'")
    decoded, decode = [], segments.decode
    monkeypatch.setattr(segments, "decode", lambda *a: decoded.append(run := decode(*a)) or run)
    with minigds.connect(path) as db:
        assert db.run("MATCH (n) WHERE id(n) = 150 RETURN n").value()[0]["e"][0] == 150
        db.run("MATCH (n) WHERE id(n) = 150 DELETE n")
    assert all(run.first <= 150 < run.stop for run in decoded)
    with minigds.connect(path) as db:
        assert db.run("MATCH (n) RETURN count(n.e), count(n.text)").values() == [[299, 299]]
