"""Random statements whose answer Neo4j promises: none depends on row order or on new ids.

Numbers are integers, as DISTINCT may keep either of 1 and 1.0. Rows are cut only after a sort by
everything. What a clause writes for one row commutes with what it writes for the others.
"""

import contextlib
import random

from tests.differential.graphs import Graph, Node, Relationship
from tests.planner.random_queries import Writer

KINDS = ["reading"] * 3 + ["writing"] * 4 + ["path", "reaching", "union", "failing"]


def small_graph(seed):
    """Ten nodes, so that every id in a statement is taken. Each key is in use from the start."""
    rng = random.Random(f"cypher {seed}")

    def present(**choices):
        drawn = {key: rng.choice(options) for key, options in choices.items()}
        return {key: value for key, value in drawn.items() if value is not None}

    nodes = [
        Node(
            k,
            rng.choice([["N"], ["N", "A"], ["N", "A"], ["N", "B"], ["N", "A", "B"], []]),
            present(k=[k], v=[0, 1, 1, 2, 3, None], s=["a", "b", "ab", None], z=[5, None]),
        )
        for k in range(10)
    ]
    nodes[9].properties.update(v=1, s="a", z=0, c=0, w=0)
    links = [
        Relationship(*rng.choices(range(10), k=2), rng.choice("RRS"), present(w=[0, 1, 2, None]))
        for _ in range(rng.randint(12, 22))
    ]
    return Graph(nodes, links)


def statement(seed):
    """The text, and whether it fixes the order of its rows."""
    writer = PromisedWriter(seed)
    return getattr(writer, f"{writer.pick(*KINDS)}_query")(), writer.ordered


class PromisedWriter(Writer):
    numeric_keys = "kv"
    ordered = writes = False

    @contextlib.contextmanager
    def inner_scope(self):
        outer = list(self.nodes), list(self.links), list(self.numbers)
        yield
        self.nodes, self.links, self.numbers = outer

    # Reading

    def library_call(self, number):
        call = super().library_call(number)
        if self.writes and "apoc.cypher" in call:  # Neo4j may run it before all rows are written
            call = self.counted()
        return self.pick(call, self.counted, self.first_collected)

    def counted(self):
        with self.inner_scope():
            return f"COUNT {{ MATCH {self.pattern()} WHERE {self.test(0)} }}"

    def first_collected(self):
        with self.inner_scope():
            body = f"MATCH {self.pattern()} RETURN {self.number(0)} AS {(name := self.name())}"
        return f"COLLECT {{ {body} ORDER BY {name}{self.pick('', ' DESC')} }}[0]"

    def test(self, depth=2):
        if not depth or self.rng.random() > 0.2:
            return super().test(depth)
        with self.inner_scope():
            labels = [f"{n}:{self.pick('!A', 'A&!B', '%', '(A|B)&N')}" for n in self.nodes[-2:]]
            return self.pick(
                lambda: f"EXISTS {{ {self.pattern()} }}",
                lambda: f"EXISTS {{ MATCH {self.pattern()} WHERE {self.test(0)} }}",
                lambda: f"({self.test(0)} XOR {self.test(0)})",
                lambda: f"{self.number(0)} < {self.number(0)} <= 2",
                *labels,
                *[f"1 IN {n}.v" for n in self.nodes[-1:]],
                *[f"any(y IN {n}.s WHERE y = 'a')" for n in self.nodes[-1:]],
            )

    def pattern(self):
        """Less selective, as the graph is small and a statement without rows shows little."""
        text = super().pattern()
        for part in (" {v: 1, s: 'a'}", ":N&B", " {w: 1}"):
            text = text.replace(part, "", self.pick(0, 1, 2, 2))
        return text

    def rematch(self):
        """A pattern with a known relationship, or one that closes a cycle or lists its parts."""
        arrow, first = self.pick("", ">"), self.name()
        start = self.pick(*self.nodes, "")
        end, count = self.name(self.nodes), self.name()
        pattern, value = self.pick(
            *[(f"({start})-[{link}]-{arrow}({end})", "1") for link in self.links * 2],
            (f"({end})-[{first}]-{arrow}({start})--()-->({end})", f"{first}.w"),
            (f"({start})-[{first}*0..2]-{arrow}({end})", f"last({first}).w"),
            (f"({start})(({first})-[:R]-{arrow}()){{1,2}}({end})", f"{first}[-1].k"),
            (f"({start})-[{first}:!S WHERE {first}.w > 0]-({end} WHERE {end}.v < 3)", "2"),
        )
        kept = ", ".join([*self.variables(), f"{value} AS {count}"])
        self.numbers.append(count)
        return f"{self.pick('', 'OPTIONAL ')}MATCH {pattern} WITH {kept}"

    def match(self):
        patterns = self.pattern() + self.pick("", "", "", lambda: f", {self.pattern()}")
        where = self.pick("", lambda: f" WHERE {self.test(self.pick(0, 1, 1))}")
        return f"{self.pick('', '', 'OPTIONAL ')}MATCH {patterns}{where}"

    def unwind(self):
        source = self.pick("range(0, 3)", f"[{self.number(1)}, 1]", "[2, 1, 2, null]")
        return f"UNWIND {source} AS {self.name(self.numbers)}"

    def order(self, names):
        keys = self.rng.sample(names, len(names))
        return " ORDER BY " + ", ".join(key + self.pick("", " DESC") for key in keys)

    def cut(self, rows=20):
        return f"WITH *{self.order(self.variables())} LIMIT {rows}"

    def aggregate(self):
        value, distinct = self.number(1), self.pick("", "DISTINCT ")
        return self.pick(
            "count(*)",
            f"{self.pick('sum', 'min', 'max', 'count')}({distinct}{value})",
            f"size(collect({distinct}{value}))",
            f"count(*) + sum({value})",
            *[f"count({distinct}{name})" for name in self.nodes[-1:] + self.links[-1:]],
        )

    def project(self):
        values = [self.pick(self.number(1), self.aggregate) for _ in range(self.pick(1, 2))]
        self.nodes, self.links = self.pick([], self.nodes[:1], self.nodes[-2:]), []
        self.numbers = []
        items = self.nodes + [f"{value} AS {self.name(self.numbers)}" for value in values]
        paging = self.order(self.variables()) + self.pick(" LIMIT 3", " SKIP 1", " SKIP 1 LIMIT 4")
        return (
            f"WITH {self.pick('', 'DISTINCT ')}{', '.join(items)}{self.pick('', paging)}"
            + self.pick("", "", lambda: f" WHERE {self.test(0)}")
        )

    def call(self):
        imports, name = self.variables(), self.name()
        scoped = self.pick(True, True, not imports)
        head = self.pick("CALL (*)", f"CALL ({', '.join(imports)})") if scoped else "CALL"

        def branch():
            with self.inner_scope():
                text = "" if scoped else f"WITH {', '.join(imports)} "
                text += self.pick(self.match, self.match, self.unwind)
                text += f" RETURN {self.pick(self.number(1), self.aggregate)} AS {name}"
            return text + self.pick("", "", f" ORDER BY {name} LIMIT 2")

        body = branch() + self.pick("", "", lambda: f" UNION {self.pick('', 'ALL ')}{branch()}")
        self.numbers.append(name)
        return f"{self.pick('', '', 'OPTIONAL ')}{head} {{ {body} }}"

    def reading(self, most=2):
        clauses = [self.pick(self.match, self.match, self.match, self.unwind)]
        for _ in range(self.rng.randint(0, most)):
            clauses += [
                self.cut(),
                self.pick(
                    self.match, self.rematch, self.unwind, self.project, self.call, self.filter
                ),
            ]
        return " ".join(clauses)

    def ending(self):
        if self.rng.random() < 0.3:
            value = self.pick(self.aggregate, lambda: f"avg({self.number(0)})")
            return f"RETURN {self.number(0)} AS key, {value} AS total"
        keys = ".v" if self.writes else ".*"  # Neo4j may read `.*` before all rows are written
        maps = [f"{name} {{{keys}, one: {self.number(0)}}}" for name in self.nodes + self.links]
        last = self.pick(self.number(1), self.pick(self.test(0), *maps))
        return f"RETURN {self.pick('*', ', '.join(self.variables()))}, {last} AS last"

    def reading_query(self):
        text = self.reading()
        self.ordered = self.pick(True, False)
        if not self.ordered:
            return f"{text} {self.ending()}"
        names = self.pick(self.variables(), self.variables()[-2:])
        return f"{text} RETURN {self.pick('', 'DISTINCT ')}{', '.join(names)}{self.order(names)}"

    def path_query(self):
        first = self.pick("", lambda: f"{self.match()} {self.cut(6)}")
        return f"{first} {self.path_match()} {self.ending()}"

    def union_query(self):
        def branch():
            with self.inner_scope():
                return f"{self.reading(0)} RETURN {self.number(1)} AS a, {self.test(0)} AS b"

        return f" UNION {self.pick('', 'ALL ')}".join(branch() for _ in range(self.pick(2, 3)))

    # Writing

    def given(self):
        """A value that no write can change."""
        return self.pick("1", "2", *self.numbers, *self.numbers)

    def key(self):
        return f"coalesce({self.given()}, 0)"

    def assignments(self, subject, keys="vzc"):
        """Either a sum, or items that read nothing but their one subject."""

        def item():
            key, other = self.rng.sample(keys, 2)
            value = self.pick("1", "null", f"{subject}.{other}", f"{subject}.{key} + 1")
            return self.pick(
                *[f"{subject}.{key} = {value}"] * 4,
                f"{subject} += {{{key}: {value}, {other}: 2}}",
                *[f"{subject} = {{{key}: {value}}}"] * ("v" in keys),
                *[f"{subject}:{self.pick('X', 'X:Y')}"] * (subject in self.nodes),
            )

        if "v" in keys and self.rng.random() < 0.4:
            return self.pick(
                f"{subject}.z = coalesce({subject}.z, 0) + {self.key()}",
                f"{subject}[CASE {self.given()} WHEN 1 THEN 'z' ELSE 'c' END] = 7",
            )
        return ", ".join(item() for _ in range(self.pick(1, 2, 3)))

    def update(self):
        if not (subjects := self.nodes + self.links):
            return self.create()
        subject = self.pick(*subjects)
        labels = [
            f"REMOVE {subject}:A:X",
            f"SET {subject}:B",
            f"SET {subject}:$(['X', 'L' + 1])",
        ] * (subject in self.nodes)
        return self.pick(
            *[f"SET {self.assignments(subject)}"] * 4, f"REMOVE {subject}.v, {subject}.z", *labels
        )

    def create(self):
        start = self.pick("", *self.nodes[-1:])
        node = f"({self.name(self.nodes)}{self.pick('', ':A', ':A&B')} {{v: {self.given()}}})"
        link = f"({start})-[:{self.pick('R', 'S')} {{w: {self.given()}}}]->"
        return f"CREATE {self.pick('', link)}{node}"

    def merge(self):
        ends = [self.pick(*self.nodes) for _ in range(2)] if self.nodes else None
        if ends and self.rng.random() < 0.4:
            subject, keys = self.name(self.links), self.pick("", f" {{w: {self.key()}}}")
            text = f"MERGE ({ends[0]})-[{subject}:R{keys}]->({ends[1]})"
        else:
            subject = self.name(self.nodes)
            start = self.pick("", "", *[f"({end})-[:S]->" for end in ends or ()])
            label, key = self.pick(":A", ":M", ":A&B", ""), self.pick("k", "v")
            text = f"MERGE {start}({subject}{label} {{{key}: {self.key()}}})"
        for event in ("CREATE", "MATCH"):
            text += self.pick("", f" ON {event} SET {self.assignments(subject, 'zc')}")
        return text

    def nested_write(self):
        with self.inner_scope():
            if self.pick(True, False):
                return f"CALL (*) {{ {self.pick(self.update, self.create, self.merge)} }}"
            source = self.pick("[1, 2]", f"range(1, {self.key()} % 3)", "null")
            head = f"FOREACH ({self.name(self.numbers)} IN {source} |"
            return f"{head} {self.pick(self.update, self.create, self.merge)})"

    def delete(self):
        options = [f"DETACH DELETE {name}" for name in self.nodes]
        options += [f"DELETE {name}" for name in self.links]
        self.nodes, self.links = [], []
        kept = ", ".join([*self.numbers, f"1 AS {self.name(self.numbers)}"])
        return f"{self.pick(*options)} WITH {kept}" if options else f"WITH {kept}"

    def writing_query(self):
        self.writes = True
        clauses = [self.reading(self.pick(0, 0, 1)), self.cut(12)]
        clauses.append(f"WITH *, {self.number(1)} AS {self.name(self.numbers)}")
        writes = [self.update, self.update, self.create, self.merge, self.merge, self.nested_write]
        for _ in range(self.pick(1, 1, 2)):
            clauses += [self.pick(*writes, self.delete), "WITH *"]
        if self.rng.random() < 0.25:
            clauses.append(f"MATCH {self.pattern()}")
        return " ".join([*clauses, self.pick(self.ending, self.ending, self.ending, "FINISH")])

    # Failing

    def failing_query(self):
        """One fault, which some rows or none may meet."""
        text, node = f"{self.reading(0)} {self.cut(5)}", self.name(self.nodes)
        text += f" {self.pick('', 'OPTIONAL ')}MATCH ({node} {{v: {self.given()}}})"
        return f"{text} " + self.pick(
            f"RETURN 6 / {node}.v",
            f"RETURN 9223372036854775806 + {node}.v",
            f"RETURN {node}.s - 1",
            f"RETURN NOT {node}.s",
            f"RETURN {node}.s[0]",
            "RETURN unknown",
            "RETURN $missing",
            f"RETURN unknown({node})",
            f"RETURN {node}.k, {node}.k",
            f"RETURN {node}.k + count(*)",
            f"RETURN DISTINCT {node}.k ORDER BY {node}.v",
            f"RETURN {node} LIMIT -1",
            f"RETURN EXISTS {{ WITH 1 AS {node} RETURN 1 }}",
            f"RETURN {node} AS a UNION RETURN 1 AS b",
            f"WITH {node}.k RETURN 1",
            f"WITH * WHERE count({node}) > 1 RETURN 1",
            f"MATCH ()-[{node}]->() RETURN 1",
            f"CALL {{ WITH {node} WHERE {node}:A RETURN 1 AS a }} RETURN a",
            f"CALL {{ RETURN {node} AS a }} RETURN a",
            "CALL no.such.procedure() RETURN 1",
            f"MERGE (:M {{k: {node}.z}})",
            f"CREATE ({node})-[:R]->()",
            f"CREATE ({node}:A)",
            f"CREATE ({node})-[:R]-()",
            f"SET {node}.z = {{a: 1}}",
            f"SET {node}.z = [{node}.k, {node}.s]",
            f"DETACH DELETE {node} RETURN labels({node})",
            "",
        )
