"""Golden plans. `MINIGDS_RECORD=1` writes them anew; review the change as you would code."""

import os
import re
from pathlib import Path

import pytest

from minigds.planner.optimiser import RULES

FILE = Path(__file__).with_name("plans.txt")
CASES = [block.strip().partition("\n----") for block in FILE.read_text().split("\n\n")]


def plan_of(db, query):
    """Without the estimates, and without the numbers of unnamed slots."""
    lines = db.run(f"EXPLAIN {query}").consume().plan.splitlines()
    return "\n".join(re.sub(r"#t?\d+", "#", line[20:]) for line in lines)


def test_plans_are_the_recorded_ones_and_show_every_rule(network, fired):
    blocks = (f"{query}\n----\n{plan_of(network, query)}" for query, _, _ in CASES)
    text = "\n\n".join(blocks) + "\n"
    if os.environ.get("MINIGDS_RECORD"):
        FILE.write_text(text)
    assert text == FILE.read_text()
    assert fired == {rule.rewrite.__name__ for rule in RULES}


@pytest.mark.parametrize(
    "forms",
    [
        [
            "(a:Person)-[:KNOWS]->(b:Person)-[:WROTE]->(m:Post) WHERE m.day < 3",
            "(m:Post)<-[:WROTE]-(b:Person)<-[:KNOWS]-(a:Person) WHERE 3 > m.day",
            "(b:Person)-[:WROTE]->(m:Post), (a:Person)-[:KNOWS]->(b) WHERE m.day < 3",
            "(a:Person)-[:KNOWS]->(b:Person) MATCH (b)-[:WROTE]->(m:Post) WITH * WHERE m.day < 3",
        ],
        [
            "(a:Person {id: 7})-[:KNOWS]->(b), (b)-[:WROTE]->(m)",
            "(b)-[:WROTE]->(m), (a:Person {id: 7})-[:KNOWS]->(b)",
            "(m)<-[:WROTE]-(b)<-[:KNOWS]-(a:Person {id: 7})",
        ],
    ],
)
def test_the_way_a_pattern_is_written_does_not_change_its_plan(network, forms):
    plans = (plan_of(network, f"MATCH {form} RETURN sum(a.age + m.day)") for form in forms)
    assert len({re.sub("Filter .*", "", plan) for plan in plans}) == 1


@pytest.mark.parametrize(
    "pattern",
    [
        "(p:Person) WHERE p.age >= 10 AND p.age < 20",
        "(p:Person {age: 14})-[:KNOWS]->(q)",
        "(p)-[:LIVES_IN]->(q:City {name: 'city3'})",
        "(p:Person)-[:KNOWS]-(q:Person)-[:WROTE]->(m:Post) WHERE m.day < 50",
        "(p:Person)-[:MARRIED]->(q) WHERE q.active",
    ],
)
def test_estimates_are_near_the_real_rows(network, pattern):
    plan = network.run(f"PROFILE MATCH {pattern} RETURN p.id").consume().plan
    figures = re.findall(r"~([\d,]+) +([\d,]+) rows +[\d.]+ ms", plan)
    estimated, real = (int(figure.replace(",", "")) for figure in figures[-1])
    assert real / 2 <= estimated <= real * 2
