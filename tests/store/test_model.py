"""Random writes through Cypher, with rollbacks, failures and reopens, against plain dicts."""

import copy
import random

import pytest

import minigds
from minigds.store.file import segments
from minigds.values.text import literal
from tests.seeds import seeds

VALUES = [
    0,
    7,
    -300,
    2**40,
    1.5,
    2.0,
    "",
    "text",
    "é" * 90,
    True,
    False,
    [],
    [1, 2],
    [0.5],
    ["a"],
    b"\0",
    None,
]


class Model:
    def __init__(self):
        self.nodes, self.relationships = {}, {}
        self.next_node = self.next_relationship = 0

    def change(self, rng, run):
        """Make one random change, both here and in the database."""
        count = rng.choice([1, 3, 40])
        nodes = rng.choices(list(self.nodes), k=count) if self.nodes else []
        links = rng.choices(list(self.relationships), k=count) if self.relationships else []
        key, label = rng.choice("abc"), rng.choice("AB")
        values = rng.choices(rng.choice([VALUES, VALUES[:4], VALUES[6:9], VALUES[11:13]]), k=count)
        each_node = "UNWIND range(0, size($ids) - 1) AS i MATCH (n) WHERE id(n) = $ids[i] "
        each_link = "UNWIND range(0, size($ids) - 1) AS i MATCH ()-[n]->() WHERE id(n) = $ids[i] "
        match rng.randrange(10):
            case 0 | 1 | 2:
                run(f"UNWIND $values AS v CREATE (:{label} {{{key}: v}})", values=values)
                for value in values:
                    self.nodes[self.next_node] = ({label}, {key: value})
                    self.next_node += 1
            case 3 | 4:
                others = rng.sample(nodes, len(nodes))
                create = (
                    f"MATCH (m) WHERE id(m) = $to[i] CREATE (n)-[:{label} {{{key}: $v[i]}}]->(m)"
                )
                run(each_node + create, ids=nodes, to=others, v=values)
                for *ends, value in zip(nodes, others, values, strict=False):
                    self.relationships[self.next_relationship] = (label, *ends, {key: value})
                    self.next_relationship += 1
            case 5 | 6:
                each, ids, table = rng.choice(
                    [(each_node, nodes, self.nodes), (each_link, links, self.relationships)]
                )
                run(each + f"SET n.{key} = $values[i]", ids=ids, values=values)
                for entity, value in zip(ids, values, strict=False):
                    table[entity][-1][key] = value
            case 7:
                verb, act = rng.choice([("SET", set.add), ("REMOVE", set.discard)])
                run(each_node + f"{verb} n:{label}", ids=nodes)
                for node in nodes:
                    act(self.nodes[node][0], label)
            case 8:
                run(each_link + "DELETE n", ids=links)
                self.relationships = {k: v for k, v in self.relationships.items() if k not in links}
            case 9:
                run(each_node + "DETACH DELETE n", ids=nodes)
                self.nodes = {k: v for k, v in self.nodes.items() if k not in nodes}
                self.relationships = {
                    k: v for k, v in self.relationships.items() if not {*v[1:3]} & {*nodes}
                }

    def check(self, run):
        def text(properties):
            return literal({k: v for k, v in sorted(properties.items()) if v is not None})

        nodes = run("MATCH (n) RETURN n").value()
        assert [(n.id, n.labels, text(n)) for n in nodes] == [
            (i, labels, text(properties)) for i, (labels, properties) in self.nodes.items()
        ]
        links = run("MATCH ()-[r]->() RETURN r").value()
        assert [(r.start_node.id, r.id, r.type, r.end_node.id, text(r)) for r in links] == sorted(
            (source, i, kind, target, text(properties))
            for i, (kind, source, target, properties) in self.relationships.items()
        )
        sevens = [i for i, (labels, p) in self.nodes.items() if "A" in labels and p.get("a") == 7]
        assert run("MATCH (n:A {a: 7}) RETURN id(n)").value() == sevens


@pytest.mark.parametrize("seed", seeds(10))
def test_database_matches_the_model(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "MAX_ROWS", 16)
    monkeypatch.setattr(segments, "MAX_BYTES", 400)
    rng, model, path = random.Random(seed), Model(), tmp_path / "graph.db"
    handles = [minigds.connect(path), minigds.connect(path)]  # each must notice the other's commits
    for _ in range(30):
        which = rng.randrange(2)
        db = handles[which]
        match rng.randrange(6):
            case 0:
                db.close()
                handles[which] = minigds.connect(path)
            case 1 | 2:
                draft, transaction = copy.deepcopy(model), db.transaction()
                for _ in range(3):
                    draft.change(rng, transaction.run)
                    with pytest.raises(minigds.Error, match="by zero"):
                        transaction.run("CREATE (:A:C {a: 7, z: 1})-[:Z]->() RETURN 1 / 0")
                draft.check(transaction.run)
                model.check(handles[1 - which].run)
                if rng.random() < 0.5:
                    transaction.commit()
                    model = draft
                transaction.rollback()
            case _:
                model.change(rng, db.run)
        model.check(rng.choice(handles).run)
    for db in handles:
        db.close()
