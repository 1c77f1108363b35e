"""Putting graphs and communities into a database, for the tests of community analysis."""

import csv

import networkx as nx

import minigds
from tests.graphs import Graph

LECTURE = "1-2 1-3 2-3 3-7 4-5 4-6 5-6 6-7 7-8 8-9 8-12 9-10 9-11 10-11 12-13 12-14 13-14"


def projected(graph, undirected=True, **properties):
    """A database with the projection `g`. Each property is a list with a value for each node."""
    db = minigds.connect()
    graph.project(db, "bare" if properties else "g", undirected)
    for key, values in properties.items():
        db.run(f"MATCH (n) SET n.{key} = $values[id(n)]", values=values)
    if properties:
        db.run(
            "CALL gds.graph.project('g', {N: {properties: $keys}}, "
            "{R: {properties: 'w', orientation: $way}})",
            keys=list(properties),
            way="UNDIRECTED" if undirected else "NATURAL",
        )
    return db


def call(db, procedure, **config):
    result = db.run(f"CALL {procedure}('g', $config)", config=config)
    return [dict(zip(result.keys(), row, strict=True)) for row in result.values()]


def column(db, procedure, name, **config):
    return [row[name] for row in call(db, procedure, **config)]


def groups(labels):
    """A label, or a list of them, for each node, as a set of nodes for each label."""
    found = {}
    for node, own in enumerate(labels):
        for label in own if isinstance(own, list) else [own]:
            found.setdefault(label, set()).add(node)
    return dict(sorted(found.items()))


def partition(labels):
    return sorted(map(sorted, groups(labels).values()))


def average_f1(left, right):
    scores = [[2 * len(a & b) / (len(a) + len(b)) for b in right] for a in left]
    forward, back = map(max, scores), map(max, zip(*scores, strict=True))
    return (sum(forward) / len(left) + sum(back) / len(right)) / 2


def karate():
    return Graph.of(nx.karate_club_graph())


def lecture():
    """Node 1 of the slides is node 0 here."""
    pairs = (pair.split("-") for pair in LECTURE.split())
    return Graph(14, [(int(a) - 1, int(b) - 1, 1.0) for a, b in pairs])


def _rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))[1:]


def football(shared):
    """The games, and each team's conference."""
    teams = _rows(shared / "data/football_teams.csv")
    number = {team: place for place, (team, _) in enumerate(teams)}
    games = [(number[a], number[b], 1.0) for a, b in _rows(shared / "data/football_games.csv")]
    return Graph(len(teams), games), [int(conference) for _, conference in teams]


def facebook(shared, ego):
    """The friendships, and each person's circles."""
    friends = [(int(a), int(b), 1.0) for a, b in _rows(shared / f"data/facebook_{ego}_friends.csv")]
    members = [(int(c), int(p)) for c, p in _rows(shared / f"data/facebook_{ego}_circles.csv")]
    count = 1 + max(*(max(edge[:2]) for edge in friends), *(person for _, person in members))
    circles = [[] for _ in range(count)]
    for circle, person in members:
        circles[person].append(circle)
    return Graph(count, friends), circles
