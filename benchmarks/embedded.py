"""The embedded peers, each in a process of its own, as kuzu and ladybug cannot share one.

All below `Peer` runs in that process. The graph is `(:P {id, name, age})-[:R {w}]->(:P)`.
"""

import functools
import importlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pandas as pd

from benchmarks.harness import Elsewhere

NAMES = ("ladybug", "kuzu", "kglite")
THREADS = 2


class Peer:
    """`nodes.csv` and `edges.csv` of a folder, and the peer's database there or in `scratch`."""

    def __init__(self, name, folder, scratch=None):
        self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self.pool.submit(_start, name, folder, scratch or folder).result()

    def work(self, method, *arguments):
        """A call of one of the engine's methods, for `Bench.compare` to time."""
        return Elsewhere(self.pool, functools.partial(_call, method, *arguments))

    def call(self, method, *arguments):
        return self.pool.submit(_call, method, *arguments).result()

    def close(self):
        self.pool.shutdown()


_engine = None


def _start(name, folder, scratch):
    global _engine
    _engine = (Kglite if name == "kglite" else Kuzu)(importlib.import_module(name), folder, scratch)


def _call(method, *arguments):
    return getattr(_engine, method)(*arguments)


class Kuzu:
    """kuzu, or its successor ladybug."""

    def __init__(self, module, folder, scratch):
        self.module, self.folder, self.path = module, folder, scratch / f"{module.__name__}.db"

    def open(self):
        limits = {"buffer_pool_size": 4 << 30, "max_num_threads": THREADS}
        self.database = self.module.Database(self.path, **limits)
        self.connection = self.module.Connection(self.database)

    def close(self):
        self.connection.close()
        self.database.close()

    def load_nodes(self, key="INT64"):
        self.open()
        self.connection.execute(
            f"CREATE NODE TABLE P(id {key} PRIMARY KEY, name STRING, age INT64, score DOUBLE); "
            "CREATE NODE TABLE Q(k SERIAL PRIMARY KEY, v INT64); "
            "CREATE REL TABLE R(FROM P TO P, w DOUBLE); "
            f"COPY P(id, name, age) FROM '{self.folder}/nodes.csv' (HEADER = true)"
        )

    def load(self, key="INT64"):
        self.load_nodes(key)
        self.connection.execute(
            f"COPY R FROM '{self.folder}/edges.csv' (HEADER = true); CHECKPOINT"
        )

    def rows(self, query, calls=({},)):
        return [self.connection.execute(query, given).get_all() for given in calls]

    def frame(self, query):
        return self.connection.execute(query).get_as_df()

    def first_rows(self, query):
        """Of a database that was closed."""
        self.open()
        return self.rows(query)

    def link_by_query(self):
        # With both nodes in one MATCH, kuzu plans a cross product.
        self.rows(f"""LOAD WITH HEADERS (source INT64, target INT64, weight DOUBLE)
            FROM '{self.folder}/edges.csv' (header = true)
            MATCH (a:P {{id: source}}) MATCH (b:P {{id: target}})
            CREATE (a)-[:R {{w: weight}}]->(b)""")

    def write_scores(self, frame):
        update = "LOAD FROM $frame WITH id AS key, score AS v MATCH (n:P {id: key}) SET n.score = v"
        return self.rows(f"{update} RETURN count(*)", [{"frame": frame}])

    def size(self):
        return self.path.stat().st_size


class Kglite:
    """It works in memory, and is durable once saved."""

    def __init__(self, module, folder, scratch):
        self.module, self.folder, self.path = module, folder, scratch / "graph.kgl"

    def close(self):
        self.graph = None

    def load_nodes(self):
        self.graph = self.module.KnowledgeGraph()
        nodes = pd.read_csv(self.folder / "nodes.csv", engine="pyarrow")
        self.graph.add_nodes(nodes, "P", "id", "name")

    def load(self, key=None):
        self.load_nodes()
        edges = pd.read_csv(self.folder / "edges.csv", engine="pyarrow")
        self.graph.add_relationships(edges.set_axis(list("stw"), axis=1), "R", "P", "s", "P", "t")
        self.graph.save(str(self.path))

    def link_by_query(self):
        self.rows(f"""LOAD CSV WITH HEADERS FROM 'file://{self.folder}/edges.csv' AS row
            MATCH (a:P {{id: toInteger(row.source)}}) MATCH (b:P {{id: toInteger(row.target)}})
            CREATE (a)-[:R {{w: toFloat(row.weight)}}]->(b)""")
        self.graph.save(str(self.path))

    def rows(self, query, calls=({},)):
        results = (self.graph.cypher(query, params=given, timeout_ms=0) for given in calls)
        return [[list(row.values()) for row in result] for result in results]

    def first_rows(self, query):
        self.graph = self.module.load(str(self.path))
        return self.rows(query)

    def frame(self, query):
        return self.graph.cypher(query, to_df=True, timeout_ms=0)

    def write_scores(self, frame):
        self.graph.add_nodes(frame, "P", "id", conflict_handling="update")
        self.graph.save(str(self.path))
        return [[[len(frame)]]]

    def size(self):
        return self.path.stat().st_size
