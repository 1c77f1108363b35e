import json
import logging
import random

import lark
import pytest

import minigds
from minigds.cypher import syntax as s
from minigds.cypher.parser.parsing import grammar, parse
from minigds.cypher.parser.tokens import split_script, words
from tests.planner.random_queries import Writer
from tests.seeds import seeds

FAULTS_OF_SYNTAX = {
    "FloatingPointOverflow",
    "InvalidClauseComposition",
    "InvalidNumberLiteral",
    "InvalidRelationshipPattern",
    "InvalidUnicodeCharacter",
    "InvalidUnicodeLiteral",
    "UnexpectedSyntax",
}
# For each reason that the TCK gives for an error, words of which our message must have one.
REASONS = {
    "*": ["Type mismatch"],
    "AmbiguousAggregationExpression": ["not a grouping key", "only what was projected"],
    "ColumnNameConflict": ["Two columns"],
    "CreatingVarLength": ["variable-length"],
    "DeleteConnectedNode": ["still has relationships"],
    "DeletedEntityAccess": ["has been deleted"],
    "DifferentColumnsInUnion": ["same columns"],
    "IntegerOverflow": ["64 bits"],
    "InvalidAggregation": ["aggregating function"],
    "InvalidArgumentType": ["Type mismatch", "must be an integer"],
    "InvalidArgumentValue": ["Type mismatch"],
    "InvalidDelete": ["cannot take a label"],
    "InvalidParameterUse": ["parameter cannot stand"],
    "MapElementAccessByNonString": ["a map key"],
    "MergeReadOwnWrites": ["MERGE with a null"],
    "NegativeIntegerArgument": ["negative", "at least 0"],
    "NestedAggregation": ["aggregating function"],
    "NoSingleRelationshipType": ["exactly one type"],
    "NonConstantExpression": ["cannot depend on the rows", "random function"],
    "NumberOutOfRange": ["percentile must", "step of range"],
    "ProcedureNotFound": ["no procedure"],
    "RelationshipUniquenessViolation": ["twice in one MATCH"],
    "RequiresDirectedRelationship": ["one direction"],
    "UndefinedVariable": ["not defined", "aggregating function"],
    "UnknownFunction": ["Unknown function"],
    "VariableAlreadyBound": ["already declared", "is defined as"],
    "VariableTypeConflict": ["is defined as", "already declared"],
}


def tck_cases(shared):
    files = sorted((shared / "conformance" / "tck").glob("*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]


def test_grammar_has_no_conflict(caplog):
    with caplog.at_level(logging.DEBUG, lark.logger.name):
        lark.Lark(grammar(), start="statement", parser="lalr", lexer="basic", debug=True)
    assert [message for message in caplog.messages if "conflict" in message.lower()] == []


def test_tck_errors_have_their_own_reason(shared, tck_runner):
    wrong = []
    for case in tck_cases(shared):
        if "error" in case and (detail := case["error"]["detail"]) not in FAULTS_OF_SYNTAX:
            parse(case["query"])
            with minigds.connect() as db, pytest.raises(minigds.Error) as raised:
                db.run_script(";".join(case["setup"]))
                db.run(case["query"], {k: tck_runner.parse(v) for k, v in case["params"].items()})
            if not any(reason in str(raised.value) for reason in REASONS[detail]):
                wrong.append((case["id"], detail, str(raised.value)))
    assert wrong == []


class Reopening:
    """A database that is closed and opened again before each statement."""

    def __init__(self, path):
        self.path = path

    def run(self, query, parameters):
        with minigds.connect(self.path) as db:
            return db.run(query, parameters)


def test_tck_passes_on_a_file_that_is_reopened(shared, tck_runner, tmp_path):
    stored = [case for case in tck_cases(shared) if case["setup"] or case.get("side_effects")]
    assert len(stored) > 500
    for case in stored:
        tck_runner.check_case(minigds, Reopening(tmp_path / f"{case['id']}.db"), case)


def test_syntax_error_points_into_the_script(db):
    with pytest.raises(minigds.Error) as raised:
        db.run_script("RETURN 1;\nMATCH (n)\n  RETRUN n")
    assert raised.value.code == "Neo.ClientError.Statement.SyntaxError"
    assert str(raised.value).splitlines() == [
        "Invalid input `RETRUN`. Did you mean `RETURN`? (line 3, column 3)",
        "  RETRUN n",
        "  ^",
    ]


def test_semicolons_in_strings_names_and_comments_end_nothing():
    script = "RETURN ';' AS `;` /* ; */ // ;\n;; RETURN 2"
    assert [statement.text for statement in split_script(script)] == [
        "RETURN ';' AS `;`",
        "RETURN 2",
    ]


@pytest.mark.parametrize("seed", seeds(4))
def test_only_our_errors_come_out_of_damaged_queries(seed):
    rng = random.Random(seed)
    texts = [Writer(100 * seed + n).reading_query() for n in range(10)]
    texts += [Writer(100 * seed + n).writing_query() for n in range(10)]
    texts += [
        "CREATE CONSTRAINT c IF NOT EXISTS FOR (n:A) REQUIRE (n.a, n.b) IS NODE KEY",
        "CREATE LOOKUP INDEX i FOR ()-[r:R]-() ON EACH type(r) OPTIONS {}",
        "SHOW ALL INDEXES YIELD name, type ORDER BY name LIMIT 1 WHERE true RETURN *",
        "EXPLAIN MATCH p = shortestPath((a)-[r:R|S*1..2 {w: 1}]->(b:!A&%)) RETURN a {.*, .k, p}",
        "CYPHER 5 UNWIND [1e3, 0x1F] AS x CALL (x) { CREATE () } IN TRANSACTIONS OF 1 ROW",
        "PROFILE WITH [1, 2][..1] AS l RETURN l IS :: LIST<INTEGER> AS a UNION RETURN date() AS a",
        "CALL gds.graph.project('g', '*', {R: {type: '*'}}) YIELD graphName AS n WHERE n =~ 'g.*'",
        "CREATE p = (:A)-[:R]->() FOREACH (n IN nodes(p) | SET n['k'] = 2 REMOVE n:A) DELETE p",
    ] * 3
    vocabulary = [word.text for text in texts for word in words(text)] + [*"'\"`\\$\0é…", "/*"]
    outcomes = set()
    with minigds.connect(timeout=2) as db:
        for _ in range(400):
            parts = [word.text for word in words(rng.choice(texts))]
            for _ in range(rng.choice([1, 1, 2, 5])):
                place = rng.randrange(len(parts) + 1)
                parts[place : place + rng.randrange(3)] = rng.choices(
                    vocabulary, k=rng.randrange(2)
                )
            try:
                db.run(" ".join(parts))
                outcomes.add("ran")
            except minigds.Error as error:
                outcomes.add(type(error).__name__)
    assert {"ran", "CypherSyntaxError"} <= outcomes


@pytest.mark.parametrize(
    "query",
    [
        "RETURN " + "[" * 101 + "]" * 101,
        "RETURN " + "1 + " * 5000 + "1",
        "RETURN 1" + " " * 20_000_000,
    ],
    ids=["brackets", "operators", "length"],
)
def test_a_statement_past_a_limit_is_refused(db, query):
    with pytest.raises(minigds.errors.LimitError):
        db.run(query)


def test_long_statements_within_the_limits_run(db):
    assert db.run("RETURN " + "1 + " * 150 + "1").value() == [151]
    assert db.run("RETURN " + " OR ".join(f"{n} = 1999" for n in range(2000))).value() == [True]
    assert db.run("WITH 0 AS n " + "WITH n + 1 AS n " * 1500 + "RETURN n").value() == [1500]
    clauses = (f"CREATE (n{i}:A {{i: {i}}})-[:R]->(n{i // 2})" for i in range(1500))
    assert db.run(" ".join(clauses)).consume().counters.relationships_created == 1500


@pytest.mark.parametrize(
    "query",
    [
        "CREATE (a) SET a += $m FINISH",
        "RETURN CASE WHEN true THEN $x END AS a",
        "RETURN 1 AS a ORDER BY $x DESC",
        "CALL () { CREATE () } IN TRANSACTIONS OF $n ROWS",
        "CALL () { CREATE () } IN TRANSACTIONS ON ERROR RETRY $n SECONDS",
    ],
)
def test_a_keyword_may_follow_a_parameter(query):
    assert any(isinstance(tree, s.Parameter) for tree in s.walk(parse(query)))
