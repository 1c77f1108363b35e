"""Random graphs and random queries on them that cannot fail."""

import functools
import random

SETUP = """
UNWIND $nodes AS n CREATE (x:N {k: n.k, v: n.v, s: n.s, f: n.f})
FOREACH (_ IN CASE WHEN n.k % 2 = 0 THEN [1] ELSE [] END | SET x:A)
FOREACH (_ IN CASE WHEN n.v = 1 THEN [1] ELSE [] END | SET x:B);
UNWIND $links AS l MATCH (a), (b) WHERE id(a) = l[0] AND id(b) = l[1]
CREATE (a)-[:R {w: l[2]}]->(b);
UNWIND $links[..20] AS l MATCH (a), (b) WHERE id(a) = l[0] AND id(b) = l[2]
CREATE (b)-[:S {w: l[1]}]->(a);
MATCH (n {k: 3}) DETACH DELETE n
"""


def fill(db, seed):
    rng = random.Random(seed)
    nodes = [
        {
            "k": k,
            "v": rng.choice([0, 1, 2, 3, None]),
            "s": rng.choice(["a", "b", "ab", None]),
            "f": rng.choice([0.5, 1.0, 2, None]),
        }
        for k in range(30)
    ]
    links = [[rng.randrange(30), rng.randrange(30), rng.randrange(4)] for _ in range(36)]
    db.run_script(SETUP, nodes=nodes, links=links)


class Writer:
    numeric_keys = "kvf"

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.nodes, self.links, self.numbers = [], [], []
        self.count = 0

    def pick(self, *options):
        option = self.rng.choice(options)
        return option() if callable(option) else option

    def name(self, kind=None):
        self.count += 1
        if kind is not None:
            kind.append(f"x{self.count}")
        return f"x{self.count}"

    def number(self, depth=2):
        options = [str(self.rng.randrange(4)), *self.numbers * 2]
        options += [f"{n}.{key}" for n in self.nodes for key in self.numeric_keys]
        options += [f"{r}.w" for r in self.links]
        if depth:
            inner = functools.partial(self.number, depth - 1)
            options += [
                lambda: f"({inner()} {self.pick('+', '-', '*')} {inner()})",
                lambda: f"({inner()} % 3)",
                lambda: f"coalesce({inner()}, {inner()})",
                lambda: f"CASE WHEN {self.test(depth - 1)} THEN {inner()} ELSE {inner()} END",
                lambda: f"size([y IN [{inner()}, {inner()}, 1] WHERE y > {inner()} | y])",
                lambda: (
                    f"reduce(t = 0, y IN range(1, toInteger(coalesce({inner()}, 0)) % 4) | t + y)"
                ),
                *[f"COUNT {{ ({n}){self.pick('--()', '<-[:R]-(:A)')} }}" for n in self.nodes],
                lambda: self.library_call(inner),
            ]
        return self.pick(*options)

    def library_call(self, number):
        """A function that is not part of Cypher, or that reads the graph."""
        options = [
            lambda: f"size(apoc.coll.toSet([{number()}, {number()}, 1]))",
            lambda: f"gds.util.asNode(toInteger(abs(coalesce({number()}, 0))) % 3).v",
            "apoc.cypher.runFirstColumnSingle('MATCH (n:B) RETURN count(n)', {})",
        ]
        for node in self.nodes[-1:]:
            options += [
                f"size(keys({node}))",
                f"size(labels({node}))",
                f"properties({node}).v",
                f"{node}['v']",
                f"size([({node})-->(y) WHERE y.v > 0 | y.k])",
            ]
        return self.pick(*options)

    def test(self, depth=2):
        quantifier = self.pick("any", "all", "single", "none")
        options = [
            lambda: (
                self.number(depth) + self.pick(" = ", " = ", " <> ", " < ") + self.number(depth)
            ),
            lambda: f"{self.number(depth)} IS {self.pick('', 'NOT ')}NULL",
            lambda: f"{self.number(depth)} IN {self.pick('[1, 2]', '[0, null]', '[1.0, 3]')}",
            *[
                self.pick(f"{n}:A", f"{n}:A|B", f"{n}.s STARTS WITH 'a'", f"({n})-->(:B)")
                for n in self.nodes
            ],
            *[f"id({n}) {self.pick('= 4', 'IN [9, 2, 2, 3]')}" for n in self.nodes],
        ]
        if depth:
            options += [
                lambda: f"({self.test(depth - 1)} {self.pick('AND', 'OR')} {self.test(depth - 1)})",
                lambda: f"NOT {self.test(depth - 1)}",
                lambda: f"{quantifier}(y IN [1, {self.number(0)}] WHERE y > 0)",
            ]
        return self.pick(*options)

    def pattern(self):
        known, fresh_nodes, fresh_links = list(self.nodes), [], []

        def node():
            if known and self.rng.random() < 0.4:
                return f"({self.pick(*known)})"
            keys = self.pick("", "", "", f" {{v: {self.number(0)}}}", " {v: 1, s: 'a'}")
            return f"({self.name(fresh_nodes)}{self.pick('', ':A', ':N&B')}{keys})"

        def link():
            inside = self.pick(
                lambda: self.name(fresh_links) + self.pick("", ":R", ":R|S", " {w: 1}"),
                self.pick(":R", ":S", ""),
                self.pick("*1..2", ":R*0..2", "*2 {w: 1}"),
            )
            return self.pick("-[{}]->", "<-[{}]-", "-[{}]-").replace("{}", inside, 1)

        text = node() + "".join(link() + node() for _ in range(self.pick(0, 1, 1, 2)))
        self.nodes += fresh_nodes
        self.links += fresh_links
        return text

    def match(self):
        return f"{self.pick('', '', 'OPTIONAL ')}MATCH {self.pattern()}" + self.pick(
            "", lambda: f" WHERE {self.test()}"
        )

    def filter(self):
        return f"WITH * WHERE {self.test(1)}"

    def path_test(self, path):
        kind = self.pick("all", "all", "none", "any")
        return self.pick(
            f"length({path}) {self.pick('>', '>', '<', '=')} {self.pick(1, 2)}",
            f"{kind}(y IN relationships({path}) WHERE y.w {self.pick('> 0', '< 2', '= 1')})",
            f"{kind}(y IN nodes({path}) WHERE {self.pick('y:A', 'y.v <> 1', 'y.v IS NULL')})",
        )

    def path_match(self):
        """A named path, tested in its MATCH or after it. Only its length is kept."""
        ends = [self.pick(*self.nodes[-2:], None) for _ in range(2)]
        ends[1] = None if ends[0] == ends[1] else ends[1]
        ends = [
            end or f"{self.name(self.nodes)} {{{self.pick('k', 'v')}: {self.pick(0, 1, 2)}}}"
            for end in ends
        ]
        path, kind, arrow = self.name(), self.pick("", ":R"), self.pick("", ">")
        search = self.pick("shortestPath", "allShortestPaths", "")
        if search:
            pattern = f"{search}(({ends[0]})-[{kind}*{self.pick(0, 0, 1)}..3]-{arrow}({ends[1]}))"
        else:
            middle = self.pick(
                f"-[{kind}*{self.pick(0, 1)}..3]-{arrow}",
                f"-[{kind}]-()-[*0..2]-{arrow}",
                f"-[{kind}]-{arrow}{{1,3}}",
                f"(({path}a)-[{kind}]-{arrow}({path}b) WHERE {path}a.k < {path}b.k){{0,2}}",
            )
            pattern = f"({ends[0]}){middle}({ends[1]})"
        own, later = (self.pick("", f" WHERE {self.path_test(path)}") for _ in range(2))
        if later and search == "shortestPath":  # which of the equally short ones is not promised
            later = f" WHERE length({path}) > {self.pick(1, 2)}"
        kept = [*self.variables(), f"length({path}) AS {self.name(self.numbers)}"]
        return (
            f"{self.pick('', '', 'OPTIONAL ')}MATCH {path} = {pattern}{own} "
            f"WITH *{later} WITH {', '.join(kept)}"
        )

    def variables(self):
        return [*self.nodes, *self.links, *self.numbers]

    def unwind(self):
        source = self.pick(
            "range(0, 29)",
            f"[{self.number()}, 1]",
            "[y IN range(0, 40) | y % 5]",
            "[2, 1.0, 1, 2.0]",
        )
        return f"UNWIND {source} AS {self.name(self.numbers)}"

    def project(self):
        values = [self.number(), self.pick("1", self.number(1))]
        values[0] = self.pick(
            values[0],
            "count(*)",
            *[f"count({name})" for name in self.nodes[-1:] + self.links[-1:]],
            self.pick("sum", "min", "max", "count", "avg")
            + f"({self.pick('', 'DISTINCT ')}{values[0]})",
            f"size(collect({values[0]}))",
        )
        self.nodes, self.links, self.numbers = self.pick(self.nodes[:1], self.nodes[-2:]), [], []
        items = self.nodes + [f"{value} AS {self.name(self.numbers)}" for value in values]
        order = self.pick(
            "",
            f" ORDER BY {self.numbers[0]} DESC",
            f" ORDER BY {self.numbers[1]}, {items[0].split()[-1]}",
        )
        return f"WITH {self.pick('', 'DISTINCT ')}{', '.join(items)}{order}" + self.pick(
            "", "", " LIMIT 40", " SKIP 2 LIMIT 5"
        )

    def subquery(self, clauses, returns):
        outer = list(self.nodes), list(self.links), list(self.numbers)
        body = " ".join(clause() for clause in clauses)
        value = self.pick(self.number, "count(*)")
        self.nodes, self.links, self.numbers = outer
        ending = f" RETURN {value} AS {self.name(self.numbers)}" if returns else ""
        return f"CALL (*) {{ {body}{ending} }}"

    def key(self):
        return f"coalesce({self.number(1)}, 0)"

    def assignment(self, subjects):
        subject, key = self.pick(*subjects), self.pick("v", "f", "w", "z")
        return self.pick(
            f"{subject}.{key} = {self.number(1)} % 7",
            f"{subject}.{key} = coalesce({subject}.{key}, 0) + 1",
            f"{subject} += {{{key}: {self.number(0)}, y: 1}}",
            f"{subject} = {{k: {self.number(0)}}}",
            *[f"{subject}:B"] * (subject in self.nodes),
        )

    def merge(self):
        if self.rng.random() < 0.5:
            keys = self.pick(f"v: {self.key()}", f"k: {self.key()}, v: {self.key()}")
            text = f"MERGE ({self.name(self.nodes)}{self.pick(':A', ':M', '')} {{{keys}}})"
            subjects = self.nodes[-self.pick(1, 1, 2) :]
        else:
            keys = self.pick("", f" {{w: {self.key()}}}")
            text, ends = self.two_nodes()
            link = f"-[{self.name(self.links)}:R{keys}]-{self.pick('', '>')}"
            text += f" MERGE ({ends[0]}){link}({ends[1]})"
            subjects = self.links[-1:]
        for event in ("CREATE", "MATCH"):
            text += self.pick("", f" ON {event} SET {self.assignment(subjects)}")
        return text

    def two_nodes(self):
        keys = self.key(), self.key()
        ends = self.name(self.nodes), self.name(self.nodes)
        labels = self.pick(("N", "N"), ("M", "M"), ("M", "O"))
        return " ".join(map("MERGE ({}:{} {{k: {}}})".format, ends, labels, keys)), ends

    def create(self):
        value, other = self.number(1), self.pick("", "-[:R {w: 1}]->(:B)")
        return f"CREATE ({self.name(self.nodes)}:A {{v: {value}}}){other}"

    def update(self):
        subjects = self.nodes + self.links
        if not subjects:
            return self.create()
        return "SET " + ", ".join(self.assignment(subjects) for _ in range(self.pick(1, 2)))

    def write(self):
        return self.pick(self.merge, self.merge, self.create, self.update, self.update)

    def ending(self):
        return f"RETURN {', '.join([*self.nodes, *self.links, self.number() + ' AS last'])}"

    def reading_query(self):
        subquery = functools.partial(self.subquery, [self.match], returns=True)
        clauses = [self.pick(self.match, self.match, self.unwind)]
        for _ in range(self.pick(0, 1, 2)):
            clauses += [
                "WITH * LIMIT 60",
                self.pick(self.match, self.unwind, self.project, subquery),
                self.pick("", self.filter),
            ]
        return " ".join([*clauses, "WITH * LIMIT 300", self.ending()])

    def path_query(self):
        first = self.pick("", lambda: f"{self.match()} WITH * LIMIT 8")
        return f"{first} {self.path_match()} {self.pick('', self.filter)} {self.ending()}"

    def reaching_query(self):
        """Repeated rows make no difference, and the order is fixed afterwards."""
        start, end = self.name(self.nodes), self.name(self.nodes)
        hop = f"-[{self.pick('', ':R')}*{self.pick(0, 1, 1, 2)}..3{self.pick('', ' {w: 1}')}]-"
        keys = self.pick((" {v: 1}", ""), ("", " {v: 2}"), (":B", ":A"))
        pattern = f"({start}{keys[0]}){hop}{self.pick('', '>')}({end}{keys[1]})"
        first = self.pick("MATCH", f"MATCH ({start}:A) OPTIONAL MATCH")
        items = self.pick(f"DISTINCT {end}.k", f"count(DISTINCT {end})", f"max({end}.k)")
        return (
            f"{first} {self.pick('', 'p = ')}{pattern} {self.pick('', self.filter)} "
            f"RETURN {items} AS a, {start}.k AS b ORDER BY a, b"
        )

    def joining_query(self):
        first, value, other = self.pick(self.match, self.unwind), self.number(1), self.number(0)
        node = self.name(self.nodes)
        test = self.pick(
            f"{node}.v IN [{value}, {other}, 1.0, 1]",
            f"{node}.f + 1 = {value}",
            f"[{node}.v] = [{value}]",
            f"{node}.k = {value}",
            f"({node}.k = {value} OR {other} = {node}.v OR {node}.f = 2)",
        )
        test += self.pick("", f" AND {node}.s = 'a'", f" AND {self.test(0)}")
        pattern = self.pick(f"({node}:N)", f"()-->({node})", f"({node}:A)--()")
        second = f"MATCH {pattern} {self.pick('', 'WITH *')} WHERE {test}"
        return f"{first} WITH * LIMIT 40 {second} {self.ending()}"

    def partitioned_query(self):
        """A subquery that aggregates, sorts or cuts the matches of each outer row."""
        outer, node, link = self.name(self.nodes), self.name(self.nodes), self.name(self.links)
        hop = f"({outer})-[{link}]-{self.pick('', '>')}({node})"
        clauses = [f"{self.pick('', '', 'OPTIONAL ')}MATCH {hop}", self.pick("", self.unwind)]
        for _ in range(self.pick(1, 2)):
            self.nodes = self.pick(self.nodes, [name for name in self.nodes if name != outer])
            clauses.append(self.project().replace("LIMIT 5", "LIMIT 2"))
        value = self.pick(self.number, "count(*)", lambda: f"collect({self.number(0)})")
        body = f"{' '.join(clauses)} RETURN {value} AS inner"
        return self.pick(
            f"MATCH ({outer}) CALL ({outer}) {{ {body} }} RETURN {outer}, inner",
            f"MATCH ({outer}) OPTIONAL CALL ({outer}) {{ {body} }} RETURN {outer}, inner",
            f"MATCH ({outer}) RETURN COLLECT {{ {body} }}",
        )

    def counting_query(self):
        return f"{self.match()} {self.pick('', self.match)} {self.project()} {self.ending()}"

    def loading_query(self):
        rows, manner = self.unwind(), [self.merge, self.merge, self.create, self.link]
        return f"{rows} {self.subquery(self.rng.choices(manner, k=self.pick(1, 2, 3)), False)}"

    def link(self):
        self.nodes, known = [], self.nodes  # so that the keys come from the row alone
        text, (left, right) = self.two_nodes()
        self.nodes += known
        return f"{text} {self.pick('CREATE', 'MERGE')} ({left})-[:{self.name()}]->({right})"

    def writing_query(self):
        subquery = functools.partial(
            self.subquery, [self.write] * self.pick(1, 2), self.pick(True, False)
        )
        clauses = [self.pick(self.match, self.unwind, self.unwind)]
        for _ in range(self.pick(1, 2)):
            clauses += ["WITH * LIMIT 45", self.pick(self.write, self.write, subquery)]
        return " ".join([*clauses, self.ending()])
