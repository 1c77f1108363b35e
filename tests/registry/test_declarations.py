"""Signature text, config classes, and algorithms outside a statement."""

import pytest

from minigds import errors
from minigds.cypher.signatures import parse_parameters
from minigds.kernels.runtime.workers import Workers
from minigds.procedures import library
from minigds.procedures.apoc.options import ApocConfig
from minigds.registry.algorithm import ALGORITHMS
from minigds.registry.config import Config, option
from minigds.values.cypher_type import declared_type, parse_type


def test_a_default_is_any_json():
    first, second, third = parse_parameters(
        'a: List of Integer = [1, 2], b: String = "x, y: z", c: Map = {"k": [1, null]}'
    )
    assert (first.default, second.default, third.default) == ([1, 2], "x, y: z", {"k": [1, None]})


@pytest.mark.parametrize(
    "text",
    ["a: Interger", "a: List of Strin", "a Integer", "a: String or", "a: Map = {", "a: Map;"],
)
def test_a_faulty_signature_is_refused(text):
    with pytest.raises(ValueError):
        parse_parameters(text)


def test_a_faulty_config_type_is_refused():
    with pytest.raises(ValueError, match="mean `Integer`"):

        class Faulty(Config):
            size: "int" = option(1, "", type="Interger")


@pytest.mark.parametrize(
    ("declared", "cypher"),
    [
        ("Number", "INTEGER | FLOAT"),
        ("Entity or Map", "MAP | NODE | RELATIONSHIP"),
        ("String or List of List of Float", "STRING | LIST<LIST<FLOAT>>"),
        ("List of Node or Integer", "LIST<NODE | INTEGER>"),
        ("List", "LIST<ANY>"),
        ("DateTime", "ZONED DATETIME"),
    ],
)
def test_both_notations_give_one_type(declared, cypher):
    assert declared_type(declared) == parse_type(cypher)


def test_apoc_takes_text_for_numbers_and_matches_keys_exactly():
    class Batches(ApocConfig):
        batch_size: "int" = option(1, "")
        parallel: "bool" = option(False, "")

    config = Batches.parse({"batchSize": "20", "parallel": "TRUE"})
    assert (config.batch_size, config.parallel) == (20, True)
    with pytest.raises(errors.UnsupportedError, match="mean `batchSize`"):
        Batches.parse({"batchsize": 1})


def test_an_algorithm_runs_without_a_statement(db):
    db.run("CREATE ()-[:R]->(), ()")
    db.run("CALL gds.graph.project('g', '*', '*')")
    library().procedure("gds.degree.stream")
    outcome = ALGORITHMS["gds.degree"](db.shared.catalog.graphs["g"], {}, Workers())
    assert outcome.properties("degree")["degree"].to_list() == [1.0, 0.0, 0.0]
