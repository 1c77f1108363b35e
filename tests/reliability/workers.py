"""What the child processes of the reliability tests do."""

import hashlib
import itertools
import multiprocessing

import minigds
from minigds.kernels.runtime.workers import Workers

STEPS = [
    """UNWIND range(0, 2099) AS i
       CREATE (:N {step: $step, name: 'node ' + i})-[:R {w: i * 0.5}]->(:N {step: $step})""",
    """CALL gds.graph.project('g' + $step, 'N', 'R') YIELD graphName
       CALL gds.degree.write(graphName, {writeProperty: 'degree' + $step % 2}) YIELD writeMillis
       RETURN gds.version()""",
    "MATCH (n:N) WHERE n.step < $step - 4 OR id(n) % 7 = $step % 7 DETACH DELETE n",
    "CREATE (:Small {step: $step})",
]


def processes():
    """Children start from a server that has minigds loaded, so they are quick to begin."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["minigds.database", "minigds.procedures.gds.catalog"])
    return context


def steps_done(db):
    return db.run("OPTIONAL MATCH (s:Progress) RETURN coalesce(s.done, 0)").single()[0]


def take_step(db, step):
    with db.transaction() as tx:
        tx.run(STEPS[step % len(STEPS)], step=step)
        tx.run("MERGE (s:Progress) SET s.done = $step + 1", step=step)


def digest(db):
    nodes = "MATCH (n) RETURN id(n), n:N, n.step, n.name, n.degree0, n.degree1"
    links = "MATCH (a)-[r]->(b) RETURN id(r), id(a), id(b), r.w"
    return hashlib.sha256(repr([db.run(q).values() for q in (nodes, links)]).encode()).hexdigest()


def write_until_killed(path, pipe):
    Workers.force_compiled = False  # each child would otherwise load numba anew
    db = minigds.connect(path)
    for step in itertools.count(steps_done(db)):
        pipe.send(step)  # all steps before this one are acknowledged
        take_step(db, step)


def increment(db, times):
    """Add to a counter and its mirror, and give how often the two were seen to differ."""
    torn = 0
    for _ in range(times):
        with db.transaction() as tx:
            count = tx.run("OPTIONAL MATCH (c:Counter) RETURN coalesce(c.n, 0)").single()[0]
            tx.run("MERGE (c:Counter) SET c.n = $n", n=count + 1)
            tx.run("CREATE (:Tick {n: $n})", n=count + 1)
        seen = db.run("MATCH (c:Counter) RETURN c.n, COUNT { (:Tick) }").single()
        torn += seen[0] != seen[1] or seen[0] <= count
    return torn


def increment_file(path, times):
    with minigds.connect(path, lock_timeout=120) as db:
        return increment(db, times)
