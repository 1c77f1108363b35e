"""Sends the same statements to the reference server and to minigds, both over Bolt.

| Environment | The reference is |
| --- | --- |
| nothing | its answers as recorded in `fixtures/reference`, on a few seeds |
| `MINIGDS_REFERENCE`: `start`, or a URI | live, on more seeds, from `MINIGDS_SEED` on |
| that and `MINIGDS_RECORD=1` | live, on the few seeds, and its answers are recorded |
"""

import contextlib
import hashlib
import os
import re

import neo4j
import pytest

import minigds
from tests.differential.graphs import Graph, store
from tests.differential.outcomes import difference, outcome_of, without
from tests.reference.server import MARK
from tests.seeds import seeds

REFERENCE = os.environ.get("MINIGDS_REFERENCE")
RECORDING = bool(REFERENCE and os.environ.get("MINIGDS_RECORD"))
EXPLORING = bool(REFERENCE) and not RECORDING


def cases(recorded, live):
    """The seeds of a test: a few with recorded answers, or more beside a live server."""
    first = int(os.environ.get("MINIGDS_SEED", "1000"))
    return [first + seed for seed in seeds(live)] if EXPLORING else list(range(recorded))


live_only = pytest.mark.skipif(not EXPLORING, reason="needs the server: run `make differential`")


def listed(name):
    """Names a difference that is on purpose. `docs/compatibility.md` must have it in bold."""
    return name


class Client:
    """One of the two servers."""

    def __init__(self, uri, auth=None):
        self.driver = neo4j.GraphDatabase.driver(
            uri, auth=auth, telemetry_disabled=True, notifications_min_severity="OFF"
        )
        self.session = self.driver.session(fetch_size=-1)

    def answer(self, statements, parameters, known_ids, roll_back):
        """The outcome of each statement. In a transaction, the first error ends them."""
        if not roll_back:
            return [outcome_of(self.session, s, parameters, known_ids) for s in statements]
        outcomes = []
        with contextlib.closing(self.session.begin_transaction()) as transaction:
            for statement in statements:
                outcomes.append(outcome_of(transaction, statement, parameters, known_ids))
                if "error" in outcomes[-1]:
                    break
        return outcomes

    def close(self):
        self.session.close()
        self.driver.close()


class Reference(Client):
    def __init__(self, uri):
        super().__init__(uri)
        logs = self.session.run("SHOW SETTINGS 'server.directories.logs' YIELD value").value()
        assert logs[0].endswith(MARK), f"{uri} is not `make reference`, and tests would empty it."

    def load(self, graph):
        run = self.session.run
        for name in run("CALL gds.graph.list() YIELD graphName").value():
            run("CALL gds.graph.drop($name) YIELD graphName", name=name).consume()
        for kind, show in (("CONSTRAINT", "CONSTRAINTS"), ("INDEX", "INDEXES")):
            for name in run(f"SHOW {show} YIELD name, type WHERE type <> 'LOOKUP'").value():
                run(f"DROP {kind} $name", name=name).consume()
        store(self.session, graph)


class Twins:
    """Both databases, holding the same graph. `answers` records or replays the reference's.

    The server remembers the labels, types and keys of earlier graphs, and minigds starts anew.
    """

    def __init__(self, reference, answers):
        self.reference, self.answers = reference, answers
        self._ours = contextlib.ExitStack()
        self.load(Graph())

    def load(self, graph, **settings):
        """Replace the graph, and drop all projections, indexes and constraints."""
        self.close()
        self.database = self._ours.enter_context(minigds.connect(**settings))
        server = self._ours.enter_context(minigds.serve(self.database))
        self.minigds = self._ours.enter_context(contextlib.closing(Client(server.uri, server.auth)))
        store(self.minigds.session, graph)
        self.graph, self._known_ids = graph, set(graph.ids)
        self.forget_history()
        self._reference_is_loaded = False

    def forget_history(self):
        """Key later answers apart from earlier statements, which must have changed nothing."""
        self._history = hashlib.sha256(repr(self.graph).encode())

    def close(self):
        self._ours.close()

    def ask_all(self, statements, parameters=None, *, roll_back=False, ignore=()):
        """The outcomes of statements on the reference, and on minigds."""
        question = (statements, parameters or {}, self._known_ids, roll_back)
        self._history.update(ascii((statements, parameters, roll_back, sorted(ignore))).encode())
        key = self._history.hexdigest()[:12]
        if self.reference:
            if not self._reference_is_loaded:
                self.reference.load(self.graph)
                self._reference_is_loaded = True
            self.answers[key] = [without(o, ignore) for o in self.reference.answer(*question)]
        assert key in self.answers, f"No answer is recorded for {statements}. Run `make record`."
        return self.answers[key], [without(o, ignore) for o in self.minigds.answer(*question)]

    def ask(self, statement, parameters=None, **options):
        """The reference's outcome, and that of minigds."""
        theirs, ours = self.ask_all([statement], parameters, **options)
        return theirs[0], ours[0]

    def run(self, statement, parameters=None):
        """A step of the set-up, which must succeed on both. Its rows are not compared."""
        for outcome in self.ask(statement, parameters):
            assert "error" not in outcome, f"{statement}\n{outcome}"

    def difference(
        self, statement, parameters=None, *, then=(), roll_back=False, ignore=(), words="", **how
    ):
        """How a statement, and those after it, differ between the two; None if they do not.

        `ignore` names columns and map keys. `words` is a pattern that both errors must hold.
        `how` takes `ordered`, `tolerance` and `counters`.
        """
        statements = [statement, *then]
        both = self.ask_all(statements, parameters, roll_back=roll_back, ignore=ignore)
        for asked, theirs, ours in zip(statements, *both, strict=False):
            found = difference(theirs, ours, **how)
            messages = [side.get("message", "") for side in (theirs, ours)]
            if not found and not all(re.search(words, message) for message in messages):
                found = f"both must fail with {words!r}: {messages}"
            if found:
                after = "" if asked == statement else f"\nthen {asked}"
                return f"{statement}{after}\nwith {str(parameters)[:500]}\n{found}"
        return None

    def check(self, statement, parameters=None, *, may_fail=False, **options):
        """Both must give the same. Failing alike counts only with `may_fail` or `words`."""
        found = self.difference(statement, parameters, **options)
        assert found is None, found
        if not (may_fail or options.get("words")):
            last = self.answers[self._history.hexdigest()[:12]][-1]
            assert "error" not in last, f"Both failed: {statement}\n{last}"
