"""Random query graphs: several patterns and MATCH clauses, with cycles, on the graph of `fill`."""

import random


def join_query(seed):
    rng = random.Random(seed)
    pick = rng.choice
    nodes, edges, lists, hops = ["n0"], [], [], []
    for index in range(pick([1, 2, 2, 3, 3, 4])):
        near = pick(nodes) if rng.random() < 0.8 or index != 1 else f"m{index}"
        far = pick(nodes) if rng.random() < 0.15 else f"n{index + 1}"
        nodes += [node for node in (near, far) if node not in nodes]
        length = pick(["", "", "", "", "", "*1..2", "*0..1"])
        (lists if length else edges).append(f"r{index}")
        inside = f"[r{index}{pick([':R', ':R', ':S', ':R|S'])}{length}]"
        ends = [
            f"({node}{pick(['', '', '', ':N', ':N', ':A', ':N:A'])})"
            for node in rng.sample([near, far], 2)
        ]
        hops.append(pick([f"-{inside}->", f"<-{inside}-", f"-{inside}-"]).join(ends))
    rng.shuffle(hops)
    for index in reversed(range(1, len(hops))):  # make chains of the hops that meet
        first = hops[index][1:3]
        if hops[index - 1].rpartition("(")[2].startswith(first):
            hops[index - 1] += hops.pop(index).partition(")")[2]
    text = "MATCH " + hops[0] + "".join(pick([", ", ", ", " MATCH "]) + hop for hop in hops[1:])

    outer = pick(["", "", "", "UNWIND [2, 0, 2] AS i", "MATCH (n0:B) WITH n0, n0.v AS i LIMIT 4"])
    if outer:
        text = f"{outer} {pick(['', 'OPTIONAL '])}{text}"

    def value():
        return pick(["1", "2", f"{pick(nodes)}.v", *["i"] * bool(outer)])

    def condition():
        node, edge = pick(nodes), pick(edges or nodes)
        return pick(
            [
                f"{node}.v = {value()}",
                f"{node}.v + 1 = {value()}",
                f"{node}.v IN [3, {value()}, 0]",
                f"{node}.k > {value()} AND {node}.k <= {pick([9, 20])}",
                f"({node}.v = {value()} OR {node}.s = 'a')",
                f"{node}.s STARTS WITH 'a'",
                f"id({node}) IN [9, 2, 0, 1, 14]",
                f"{node} <> {pick(nodes)}",
                f"{edge} <> {pick(edges or nodes)}",
                f"{edge}.w {pick(['=', '<', '>='])} {value()}",
                f"{pick(['', 'NOT '])}EXISTS {{ ({node})-[:R]->()--({{v: 1}}) }}",
                f"all(r IN {pick(lists or ['[]'])} WHERE r.w <> {value()})",
            ]
        )

    if conditions := [condition() for _ in range(pick([0, 1, 2, 2]))]:
        text += " WHERE " + " AND ".join(conditions)
    a, b = pick(nodes), pick(nodes)
    everything = ", ".join([*nodes, *edges, *(f"[r IN {own} | id(r)]" for own in lists)])
    ending = pick(
        [
            f"RETURN {everything} LIMIT 200",
            f"RETURN {everything} SKIP 3 LIMIT 9",
            f"RETURN {everything} ORDER BY {a}.v LIMIT 50",
            f"RETURN {a}.v AS a, {b}.s AS b ORDER BY b, a DESC LIMIT 50",
            f"RETURN {a}.v AS a, {b}.s AS b ORDER BY {a}.v LIMIT 50",
            "RETURN count(*)",
            f"RETURN {a}.v, count(*), sum({b}.k)",
            f"RETURN {a}.v AS a, {b}.s AS b, count(*) AS n ORDER BY n DESC, a",
            f"RETURN {a}.v AS a, count(*) AS n, max({b}.k) ORDER BY n DESC, a LIMIT 3",
            f"RETURN {a}.v AS a, collect({b}.k) ORDER BY a",
            f"WITH {a} AS a, count(*) AS n RETURN collect(a.k), sum(n)",
            f"WITH {a} AS a ORDER BY a.v LIMIT 7 RETURN sum(a.k)",
            f"SET {a}.z = coalesce({a}.z, 0) + 1",
            f"SET {a}.z = {b}.k",
            f"WITH {a} AS a LIMIT 30 CREATE (:New {{k: a.k}})",
        ]
    )
    return f"{text} {ending}"
