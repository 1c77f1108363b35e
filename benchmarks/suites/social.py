"""Everyday Cypher on a social network of 50,000 people times the scale, beside ladybug.

`queries/social.cypher` has the queries that the engine was tuned on, and `social_more.cypher` some
written afterwards. `social_styles.cypher` has scans, aggregates and other kinds. Each also runs in
its other forms. With MINIGDS_BESIDE_REFERENCE=1, they run over Bolt too, beside Neo4j.
"""

import math
import numbers
import os
import re
import statistics
import tempfile
import time
from pathlib import Path

import minigds
from benchmarks import embedded
from benchmarks.graphs import count_text
from benchmarks.harness import best_time
from benchmarks.query_forms import forms
from benchmarks.social_network import ENDS, network

QUERIES = Path(__file__).parents[1] / "queries"
SETS = {
    "Social": "social.cypher",
    "More social": "social_more.cypher",
    "Styles": "social_styles.cypher",
}
REPEATS = 5
LIMIT_SECONDS = 20  # a query that does not finish counts as this
WARM_SECONDS = 3
INDEXED = {
    "Person": ("id", "name", "age"),
    "Post": ("id", "day", "text"),
    **dict.fromkeys(("Topic", "City", "Country"), ("id", "name")),
}


def queries_of(file):
    return dict(re.findall(r"^// (.+)\n([^;]+);", (QUERIES / file).read_text(), re.M))


def same(ours, theirs):
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(same, ours, theirs))
    if isinstance(ours, float) and isinstance(theirs, numbers.Number):
        return math.isclose(ours, theirs)
    return ours == theirs


def store(folder, nodes, relationships):
    """Our database, and a CSV file of each frame for the others."""
    with minigds.connect(folder / "ours.db") as db:
        db.import_frames(
            nodes=nodes,
            relationships=relationships,
            source_label={name: ends[0] for name, ends in ENDS.items()},
            target_label={name: ends[1] for name, ends in ENDS.items()},
        )
    for name, frame in (nodes | relationships).items():
        frame.to_csv(folder / f"{name}.csv", index=False)


def load_ladybug(folder, frames):
    peer, types = embedded.Peer("ladybug", folder), {"i": "INT64", "f": "DOUBLE"}
    peer.call("open")
    for name, frame in frames.items():
        columns = [f"{key} {types.get(frame[key].dtype.kind, 'STRING')}" for key in frame]
        if name in ENDS:
            ends = "FROM {} TO {}".format(*ENDS[name])
            peer.call("rows", f"CREATE REL TABLE {name}({', '.join([ends, *columns[2:]])})")
        else:
            peer.call("rows", f"CREATE NODE TABLE {name}({', '.join(columns)}, PRIMARY KEY(id))")
        peer.call("rows", f"COPY {name} FROM '{folder / name}.csv' (header = true)")
    peer.call("rows", "CHECKPOINT")
    return peer


def load_reference(session, frames):
    for label, keys in INDEXED.items():
        session.run(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.id IS UNIQUE").consume()
        for key in keys[1:]:
            session.run(f"CREATE INDEX FOR (n:{label}) ON (n.{key})").consume()
    session.run("CREATE TEXT INDEX FOR (n:Post) ON (n.text)").consume()
    session.run("CALL db.awaitIndexes()").consume()
    for name, frame in frames.items():
        casts = {"i": "toInteger", "f": "toFloat"}
        fields = [f"{key}: {casts.get(frame[key].dtype.kind, '')}(row.{key})" for key in frame]
        create = f"CREATE (:{name} {{{', '.join(fields)}}})"
        if name in ENDS:
            create = (
                f"MATCH (a:{ENDS[name][0]} {{id: toInteger(row.source)}}) "
                f"MATCH (b:{ENDS[name][1]} {{id: toInteger(row.target)}}) "
                f"CREATE (a)-[:{name} {{{', '.join(fields[2:])}}}]->(b)"
            )
        session.run(
            f"LOAD CSV WITH HEADERS FROM 'file:///{name}.csv' AS row "
            f"CALL (row) {{ {create} }} IN TRANSACTIONS OF 20000 ROWS"
        ).consume()
    session.run("CALL db.prepareForReplanning()").consume()


def record_mean(bench, title, input, rows, target):
    if len(rows) > 1:
        (name,) = rows[0].peers or [None]
        ours = statistics.geometric_mean(row.ours for row in rows)
        peers = name and {name: statistics.geometric_mean(row.peers[name] for row in rows)}
        bench.record(f"{title}: geometric mean of {len(rows)}", input, ours, peers, target)


def timed(db, query):
    """The least seconds, and the rows; None for those past the time limit."""
    try:
        return best_time(lambda: db.run(query).values(), repeats=REPEATS)
    except minigds.Error as error:
        if "TimedOut" not in error.code:
            raise
        return LIMIT_SECONDS, None


def beside_ladybug(bench, db, peer, title, queries, input):
    for name, query in queries.items():
        seconds, rows = timed(db, query)
        peers = {}
        if peer:
            peers["ladybug"], (expected,) = peer.work("rows", query).best_time(REPEATS)
            assert rows is None or same(rows, expected), (name, rows[:3], expected[:3])
        bench.record(f"{title}: {name}", input, seconds, peers, 0.7)
    record_mean(bench, title, input, bench.rows[len(bench.rows) - len(queries) :], 3)


def in_other_forms(bench, db, title, queries, input):
    for name, query in queries.items():
        times, expected = {}, db.run(query).values()
        for form, text in ({"as written": query} | forms(query)).items():
            times[form], rows = timed(db, text)
            assert rows is None or same(rows, expected), (name, text)
        best, worst = (choose(times, key=times.get) for choose in (min, max))
        work, baselines = f"{title}, slowest form: {name}", {best: times[best]}
        bench.record(work, input, times[worst], None, 1 / 2, worst, baselines)


def warm_time(session, query):
    """The least seconds, once the JIT and the caches have had time, and the rows."""
    import neo4j

    def work():
        return session.run(neo4j.Query(query, timeout=LIMIT_SECONDS)).values()

    try:
        started = time.monotonic()
        while time.monotonic() < started + WARM_SECONDS:
            work()
        return best_time(work, repeats=REPEATS)
    except neo4j.exceptions.ClientError as error:
        if "TimedOut" not in error.code:
            raise
        return LIMIT_SECONDS, None


def beside_reference(bench, folder, frames, sets, input):
    import neo4j

    from benchmarks.suites.bolt import served
    from tests.reference.server import reference_server

    (folder / "reference").mkdir()
    (folder / "reference/import").symlink_to(folder)
    with (
        reference_server(java_options=("-Xmx3g",), home=folder / "reference") as uri,
        neo4j.GraphDatabase.driver(uri) as their_driver,
        their_driver.session() as theirs,
        served(folder / "ours.db") as (_, our_driver),
        our_driver.session() as ours,
    ):
        load_reference(theirs, frames)
        for title, queries in sets.items():
            for name, query in queries.items():
                (mine, rows), (peer, expected) = warm_time(ours, query), warm_time(theirs, query)
                assert None in (rows, expected) or same(rows, expected), name
                note = "Neo4j passed the time limit" if expected is None else ""
                bench.record(f"{title} over Bolt: {name}", input, mine, {"Neo4j": peer}, note=note)
            rows = bench.rows[len(bench.rows) - len(queries) :]
            record_mean(bench, f"{title} over Bolt", input, rows, 5)


def run(bench):
    people = int(50_000 * bench.scale)
    input = f"{count_text(people)} people"
    sets = {
        title: {k: v for k, v in queries_of(file).items() if bench.wants(f"{title}: {k}", input)}
        for title, file in SETS.items()
    }
    if not any(sets.values()):
        return
    with tempfile.TemporaryDirectory() as name:
        folder, (nodes, relationships) = Path(name), network(people)
        store(folder, nodes, relationships)
        peer = load_ladybug(folder, nodes | relationships) if bench.with_peers else None
        with minigds.connect(folder / "ours.db", read_only=True, timeout=LIMIT_SECONDS) as db:
            for title, queries in sets.items():
                beside_ladybug(bench, db, peer, title, queries, input)
            for title, queries in sets.items():
                in_other_forms(bench, db, title, queries, input)
        if peer:
            peer.close()
        if peer and os.environ.get("MINIGDS_BESIDE_REFERENCE"):
            beside_reference(bench, folder, nodes | relationships, sets, input)
