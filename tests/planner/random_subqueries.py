"""Random subqueries and writes whose rows often affect each other. Some of them fail."""

import random

ROWS = [
    "UNWIND range(0, 39) AS i WITH i, i % {few} AS j",
    "UNWIND range(0, 59) AS i WITH i * 7 % 31 AS i, i * i % {few} AS j",
    "UNWIND range(0, 29) AS i WITH i, CASE i WHEN 20 THEN 3.0 ELSE 29 - i END AS j",
]
MAPS = [
    "{k: i, s: 'x'}",
    "{k: j, z: i}",
    "{z: j, v: null}",
    "CASE j % 3 WHEN 0 THEN {z: i} WHEN 1 THEN {z: null, y: j} ELSE {} END",
]
CUTS = ["LIMIT 0", "LIMIT 1", "LIMIT 3", "SKIP 1", "SKIP 1 LIMIT 2"]


class Subqueries:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.nodes, self.links, self.count = [], [], 0

    def pick(self, *options):
        option = self.rng.choice(options)
        return option() if callable(option) else option

    def name(self, kind=None):
        self.count += 1
        (kind if kind is not None else []).append(f"x{self.count}")
        return f"x{self.count}"

    def key(self):
        return self.pick("i", "j", "row.k", "i + 1", "j") if self.has_k else self.pick("i", "j")

    def value(self):
        own = [f"{node}.{self.pick('z', 'v', 'k')}" for node in self.nodes[-2:]]
        own += [f"COUNT {{ ({node})-[:T]->() }}" for node in self.nodes[-1:]]
        return self.pick("i", "j", "1", "CASE WHEN i % 4 > 0 THEN i END", *own)

    def item(self, *subjects):
        subject = self.pick(*subjects)
        labels = [":B", ":M", ":$('L' + toInteger(j) % 2)"] * (subject in self.nodes)
        return subject + self.pick(
            " += row",
            " += row",
            " = row",
            f".{self.pick('z', 'z', 'v')} = {self.value()}",
            f".z = coalesce({subject}.z, 0) + 1",
            "[['y', 'z'][i % 2]] = j",
            *labels,
        )

    def actions(self, subject):
        events = ("CREATE", "MATCH")
        return "".join(self.pick("", f" ON {e} SET {self.item(subject)}") for e in events)

    def merge_node(self):
        label = self.pick(":M", ":M", ":M", ":N", ":O", ":M:O", ":$(['M', 'O'][..i % 2 + 1])")
        key, node = self.key(), self.name(self.nodes)
        return f"MERGE ({node}{label} {{k: {key}}}){self.actions(node)}"

    def merge_pattern(self):
        a, b, arrow = self.pick(*self.nodes), self.pick(*self.nodes), self.pick(">", ">", "")
        if self.rng.random() < 0.5:
            keys, link = self.pick("", f" {{w: {self.key()}}}"), self.name(self.links)
            return (
                f"MERGE ({a})-[{link}:{self.pick('R', 'T')}{keys}]-{arrow}({b}){self.actions(link)}"
            )
        key, new = self.key(), self.name(self.nodes)
        start = self.pick(f"({a})", f"({a})", "(:C {k: j})")
        end = self.pick("", "", f"<-[:T]-({b})", "-[:U]->(:O)")
        return f"MERGE {start}-[:T]-{arrow}({new}:C {{k: {key}}}){end}{self.actions(new)}"

    def create(self):
        start = self.pick("", *[f"({node})-[:T]->" for node in self.nodes[-2:]])
        properties = self.pick("row", f"{{k: {self.value()}}}")
        properties = "" if properties == "row" else properties
        return f"CREATE {start}({self.name(self.nodes)}:{self.pick('C', 'D', 'M')} {properties})"

    def match(self):
        if not self.nodes or self.rng.random() < 0.3:
            return f"WITH * MATCH ({self.name(self.nodes)}:N {{k: {self.key()}}})"
        start, arrow = self.pick(*self.nodes), self.pick(">", ">", "")
        hop = f"-[{self.name(self.links)}{self.pick(':R', ':R', ':T', '')}]-{arrow}"
        return f"WITH * MATCH ({start}){hop}({self.name(self.nodes)})" + self.pick(
            "", "", " WITH * LIMIT 1", f" WITH * ORDER BY {self.nodes[-1]}.v DESC LIMIT 2"
        )

    def update(self):
        subjects = self.nodes[-2:] + self.links[-1:]
        return "SET " + ", ".join(self.item(*subjects) for _ in range(self.pick(1, 1, 2)))

    def delete(self):
        gone = self.pick(self.nodes, self.links or self.nodes).pop()
        return f"DETACH DELETE {gone}"

    def foreach(self):
        known = list(self.nodes), list(self.links)
        writes = [self.merge_node, self.merge_pattern, self.create, self.update]
        body = " ".join(self.pick(*writes) for _ in range(self.pick(1, 2)))
        self.nodes, self.links = known
        return f"FOREACH ({self.name()} IN range(1, i % 3) | {body})"

    def procedure(self):
        a, b, value = self.pick(*self.nodes), self.pick(*self.nodes), self.value()
        verb = self.pick("add", "set", "remove")
        call = self.pick(
            f"create.node(['D', 'L' + i % 2], {{k: {value}}}) YIELD node",
            "create.nodes(['M'], [row, row][..i % 3]) YIELD node",
            f"create.relationship({a}, ['T', 'U'][i % 2], row, {b}) YIELD rel",
            f"create.setProperty([{a}, {b}], ['z', 'v'][i % 2], {value}) YIELD node",
            f"create.setProperties({a}, ['z', 'y'], [{value}, j]) YIELD node",
            f"create.{verb}Labels({a}, [['A', 'M'][i % 2]]) YIELD node",
            f"merge.node(['M', 'O'][..i % 2 + 1], {{k: j}}, row, {{z: {value}}}) YIELD node",
            "merge.node(['M'], [{k: j}, {z: j}][i / 9 % 2], {y: i}, {}) YIELD node",
            f"merge.relationship({a}, ['T', 'R'][i % 2], {{}}, row, {b}, {{z: i}}) YIELD rel",
        )
        name = self.name(self.nodes if call.endswith("node") else self.links)
        return f"WITH * CALL apoc.{call} AS {name}"

    def clause(self):
        if not self.nodes:
            return self.pick(self.merge_node, self.merge_node, self.match, self.create)
        return self.pick(
            *[self.merge_node, self.merge_pattern, self.update] * 2,
            *[self.match, self.create, self.delete, self.foreach, self.procedure],
            lambda: f"WITH * WHERE {self.value()} IS {self.pick('', 'NOT ')}NULL",
        )

    def writing_query(self):
        row = self.pick(*MAPS)
        self.has_k = row.startswith("{k")
        rows = self.pick(*ROWS).format(few=self.pick(3, 11, 50))
        first = self.pick("", "", self.match)
        outer = list(self.nodes), list(self.links)
        body = " ".join(self.clause() for _ in range(self.pick(1, 2, 2, 3, 4)))
        result = self.pick("count(*)", self.value, *self.nodes[-1:])
        self.nodes, self.links = outer
        other = self.pick(self.merge_node, self.create)
        return f"{rows} WITH *, {row} AS row {first} " + self.pick(
            f"{body} RETURN {result}",
            f"CALL (*) {{ {body} FINISH }}",
            f"CALL (*) {{ {body} FINISH }}",
            f"CALL (*) {{ {body} RETURN {result} AS result }} RETURN i, result",
            f"CALL (*) {{ {body} FINISH UNION {other} }}",
        )

    def reading_body(self, start, depth):
        """A body that returns the node `found`."""
        end, hop = self.name(), self.pick("", "", ":R", "*1..2", "*0..3")
        body = self.pick(
            f"MATCH ({start})-[{hop}]-{self.pick('', '>')}({end})",
            f"MATCH ({start})-[{hop}]-({end}) WHERE {end}.v > 0",
            f"OPTIONAL MATCH ({start})-[{hop}]->({end})",
            f"MATCH ({end}:{self.pick('A', 'B')})",
        )
        for _ in range(self.pick(0, 1, 2)):
            count, inner = self.name(), self.name()
            body += self.pick(
                f" WITH {end} {self.pick(*CUTS)}",
                f" WITH {end} ORDER BY {end}.v DESC, {end}.k {self.pick('', 'LIMIT 2')}",
                f" WITH {end}.v AS {count}, min({end}) AS {end}",
                f" WITH collect({end}) AS {count} UNWIND {count}[..2] + [null] AS {end}",
                f" WITH DISTINCT {end} ORDER BY {end}.k",
            )
            if depth and self.rng.random() < 0.5:
                nested = self.reading_union(end, depth - 1)
                body += self.pick(
                    f" WITH {end} WHERE EXISTS {{ {nested} }}",
                    f" WITH {end} WHERE COUNT {{ {nested} }} > 1",
                    f" CALL ({end}) {{ {nested} }} WITH found AS {inner} WITH {inner} AS {end}",
                )
        return f"{body} RETURN {end} AS found"

    def reading_union(self, start, depth):
        branches = (self.reading_body(start, depth) for _ in range(self.pick(1, 1, 2, 3)))
        return self.pick(" UNION ", " UNION ALL ").join(branches)

    def reading_query(self):
        body = self.reading_union("a", 1)
        return "MATCH (a) " + self.pick(
            f"{self.pick('', 'OPTIONAL ')}CALL (a) {{ {body} }} RETURN a.k, found.k",
            f"RETURN a.k, {self.pick('COLLECT', 'COUNT', 'EXISTS')} {{ {body} }}",
        )
