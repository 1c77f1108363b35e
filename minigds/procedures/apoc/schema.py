"""`apoc.schema.*`: indexes and constraints, and the distinct values of indexed properties."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from minigds.cypher.signatures import READS_GRAPH
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.procedures.apoc.declaring import function, procedure
from minigds.procedures.apoc.options import ApocConfig, strings_in
from minigds.registry.config import option
from minigds.registry.procedure import Row
from minigds.store import schema_text
from minigds.store.graph import Graph
from minigds.store.schema import Rule
from minigds.values.concat import concat
from minigds.values.grouping import group_rows
from minigds.values.spatial import Point
from minigds.values.types import Value
from minigds.values.vectors import Constant, Primitives, Vector


class ListingConfig(ApocConfig):
    labels: list[str] = option([], "Only these labels.")
    exclude_labels: list[str] = option([], "Not these labels.")
    relationships: list[str] = option([], "Only these relationship types.")
    exclude_relationships: list[str] = option([], "Not these relationship types.")

    def check(self) -> None:
        if (self.labels and self.exclude_labels) or (
            self.relationships and self.exclude_relationships
        ):
            raise ProcedureError("Give the names to include or those to exclude, but not both.")


def _listed(graph: Graph, on_nodes: bool, only: list[str], excluded: list[str]) -> list[Rule]:
    rules = [rule for rule in Rule.all_of(graph) if rule.on_nodes == on_nodes]
    return [r for r in rules if (not only or r.label in only) and r.label not in excluded]


def _indexed_values(graph: Graph, rule: Rule) -> list[Vector]:
    """The entries of an index on nodes, as a vector for each of its properties."""
    ids, columns = graph.label(rule.label).between().ids(), [*map(graph.column, rule.property_keys)]
    for column in columns:
        ids = ids[column.contains(ids)]
    vectors = [column.gather(ids) for column in columns]
    if rule.type in ("TEXT", "POINT"):
        wanted = str if rule.type == "TEXT" else Point
        return [
            vectors[0].take([i for i, v in enumerate(vectors[0].to_list()) if type(v) is wanted])
        ]
    return vectors


def _selectivity(graph: Graph, rule: Rule) -> tuple[int, float]:
    if rule.type == "LOOKUP" or not (size := len((vectors := _indexed_values(graph, rule))[0])):
        return 0, 1.0
    return size, group_rows(vectors, size).count / size


def _description(rule: Rule) -> str:
    provider = f", indexProvider='{schema_text.provider(rule)}'"
    return (
        f"Index( id={rule.id}, name='{rule.name}', type='{schema_text.index_type(rule)}', "
        f"schema={schema_text.pattern(rule)}{provider} )"
    )


@procedure(
    "apoc.schema.nodes",
    "config: Map = {}",
    "name: String, label: Any, properties: List of String, status: String, type: String, "
    "failure: String, populationProgress: Float, size: Integer, valuesSelectivity: Float, "
    "userDescription: String",
)
def node_rules(context: Context, config: Value) -> Iterator[Row]:
    """The constraints and then the indexes on nodes."""
    graph, settings = context.graph, ListingConfig.parse(config)
    rules = _listed(graph, True, settings.labels, settings.exclude_labels)

    def head(rule: Rule) -> dict[str, Value]:
        label = rule.label or "<any-labels>"
        name = f":{label}({','.join(rule.properties)})"
        return {
            "name": name,
            "label": label,
            "properties": rule.properties,
            "failure": "NO FAILURE",
        }

    rules.sort(key=lambda rule: head(rule)["name"])
    for rule in rules:
        if rule.is_constraint:
            kind, text = schema_text.constraint_type(rule), schema_text.summary(rule)
            zeros = {"populationProgress": 0.0, "size": 0, "valuesSelectivity": 0.0}
            yield {**head(rule), **zeros, "status": "", "type": kind, "userDescription": text}
    for rule in filter(schema_text.index_type, rules):
        figures = functools.cache(functools.partial(_selectivity, graph, rule))
        yield head(rule) | {
            "status": "ONLINE",
            "type": schema_text.index_type(rule),
            "populationProgress": 100.0,
            "size": lambda figures=figures: figures()[0],
            "valuesSelectivity": lambda figures=figures: figures()[1],
            "userDescription": _description(rule),
        }


@procedure(
    "apoc.schema.relationships",
    "config: Map = {}",
    "name: String, type: String, properties: List of String, status: String, relationshipType: Any",
)
def relationship_rules(context: Context, config: Value) -> Iterator[Row]:
    """The constraints and then the indexes on relationships."""
    settings = ListingConfig.parse(config)
    rules = _listed(context.graph, False, settings.relationships, settings.exclude_relationships)
    for rule in rules:
        if rule.is_constraint:
            variable = rule.label.lower()
            keys = ",".join(f"{variable}.{key}" for key in rule.properties)
            keys = f"({keys})" if len(rule.properties) > 1 else keys
            pattern = f"()-[{variable}:{rule.label}]-()"
            yield {
                "name": f"CONSTRAINT FOR {pattern} REQUIRE {keys} IS {rule.type}",
                "type": schema_text.constraint_type(rule),
                "properties": rule.properties,
                "status": "",
                "relationshipType": rule.label,
            }
    for rule in filter(schema_text.index_type, rules):
        name = rule.label or "<any-types>"
        yield {
            "name": f":{name}({','.join(rule.properties)})",
            "type": schema_text.index_type(rule),
            "properties": rule.properties,
            "status": "ONLINE",
            "relationshipType": name,
        }


def _declare_test(entity: str, parameter: str, kind: str) -> None:
    @function(
        f"apoc.schema.{entity}.{kind}Exists",
        f"{parameter}: String, propertyName: List of String",
        "Boolean",
        uses_context=True,
        takes_null=True,
        effects=READS_GRAPH,
        description=f"Whether a {entity} {kind} covers exactly these properties, in this order.",
    )
    def exists(context: Context, name: str | None, keys: Value) -> bool:
        if name is None:
            raise ProcedureError(f"`{parameter}` is null. Give a name.")
        strings_in("`propertyName`", keys or [])
        rules = _listed(context.graph, entity == "node", [name], [""])
        rules = [
            r for r in rules if (schema_text.index_type(r) if kind == "index" else r.is_constraint)
        ]
        return any(rule.properties == keys for rule in rules)


for _kind in ("index", "constraint"):
    _declare_test("node", "labelName", _kind)
    _declare_test("relationship", "type", _kind)


def _distinct(graph: Graph, label: str | None, key: str | None) -> Iterator[Batch]:
    """The values of indexed properties with their counts. An empty label or key stands for all."""
    seen = set()
    for rule in filter(
        schema_text.index_type, _listed(graph, True, [label] if label else [], [""])
    ):
        for name, values in zip(rule.properties, _indexed_values(graph, rule), strict=True):
            if len(values) and (not key or name == key) and (rule.label, name) not in seen:
                seen.add((rule.label, name))
                groups = group_rows([values], len(values))
                columns = {
                    "label": Constant(rule.label, groups.count),
                    "key": Constant(name, groups.count),
                    "value": values.gather(groups.firsts),
                    "count": Primitives(groups.sizes()),
                }
                yield Batch(groups.count, columns)


@procedure("apoc.schema.properties.distinct", "label: String, key: String", "value: List of Any")
def distinct_values(context: Context, label: str | None, key: str | None) -> Iterator[Row]:
    """A property's distinct values, label by label. As in APOC, only an indexed one has any."""
    values = concat([batch.columns["value"] for batch in _distinct(context.graph, label, key)])
    yield {"value": values.to_list()}


@procedure(
    "apoc.schema.properties.distinctCount",
    'label: String = "", key: String = ""',
    "label: String, key: String, value: Any, count: Integer",
)
def distinct_counts(context: Context, label: str | None, key: str | None) -> Iterator[Batch]:
    """How many nodes have each value of each indexed property."""
    return _distinct(context.graph, label, key)
