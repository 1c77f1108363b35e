"""The SHOW commands, and `db.info`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from minigds.cypher.signatures import Parameter, parse_parameters
from minigds.engine.context import Context
from minigds.engine.library import LIBRARY, Function
from minigds.errors import CypherSyntaxError
from minigds.registry.procedure import Row, procedure
from minigds.store import schema_text
from minigds.store.schema import Rule
from minigds.values.text import literal
from minigds.values.types import Value, type_mismatch

_DATABASE = "neo4j"  # the name that scripts and clients take for granted
_EXECUTABLE = r"(EXECUTABLE( BY (CURRENT USER|\S+))?)?"
_PLUGINS = ("gds.", "apoc.", "minigds.")
_ROLES = "+rolesExecution: List, +rolesBoostedExecution: List, +isDeprecated: Boolean"
_Lister: TypeAlias = Callable[[Context, str], Iterable[Row]]


def show(
    subject: str, filters: str, declared: str, key: str = "name"
) -> Callable[[_Lister], _Lister]:
    """Declare a SHOW command whose other words match `filters`. A column left out is null.

    Columns marked `+` come only with YIELD. Rows are sorted, and chosen by name, by `key`.
    """
    columns = declared.replace("+", "")
    names = [column.name for column in parse_parameters(declared)]
    nulls = dict.fromkeys(name.removeprefix("+") for name in names)

    def declare(lister: _Lister) -> _Lister:
        @procedure(
            f"SHOW {subject}",
            "words: List, names: List",
            columns,
            usual_columns=tuple(name for name in names if name in nulls),
        )
        def run(context: Context, words: list[str], given: list[Value] | None) -> Iterable[Row]:
            said = " ".join(words)
            if not re.fullmatch(filters, said):
                raise CypherSyntaxError(
                    f"`{said}` is not a filter of SHOW {subject}. "
                    "Choose rows with WHERE, and columns with YIELD or `YIELD *`."
                )
            rows = sorted(lister(context, said), key=lambda row: row[key])
            chosen = None if given is None else names_given(given)
            return [{**nulls, **row} for row in rows if chosen is None or row[key] in chosen]

        return lister

    return declare


def names_given(given: list[Value]) -> list[str]:
    """The strings after a command's words. One expression may give a list of them."""
    names = given[0] if len(given) == 1 and isinstance(given[0], list) else given
    for name in names:
        if not isinstance(name, str):
            raise type_mismatch("the command", "a String or a List of String", name)
    return list(dict.fromkeys(names))


def _rule_row(rule: Rule) -> Row:
    row = {
        "name": rule.name,
        "entityType": rule.entity,
        "createStatement": schema_text.create_statement(rule),
    }
    scope: Row = {"labelsOrTypes": [rule.label], "properties": rule.properties}
    return row if rule.type == "LOOKUP" else {**row, **scope}


def _options(rule: Rule) -> dict[str, Value]:
    return {"indexProvider": schema_text.provider(rule), "indexConfig": {}}


@show(
    "INDEXES",
    "(ALL|RANGE|TEXT|POINT|LOOKUP|FULLTEXT|VECTOR)?",
    "id: Integer, name: String, state: String, populationPercent: Float, type: String, "
    "entityType: String, labelsOrTypes: List of String, properties: List of String, "
    "indexProvider: String, owningConstraint: String, lastRead: DateTime, readCount: Integer, "
    "+trackedSince: DateTime, +options: Map, +failureMessage: String, +createStatement: String",
)
def _indexes(context: Context, said: str) -> Iterator[Row]:
    for rule in Rule.all_of(context.graph):
        if (kind := schema_text.index_type(rule)) and said in ("", "ALL", kind):
            yield {
                **_rule_row(rule),
                "id": rule.id - rule.is_unique,
                "state": "ONLINE",
                "populationPercent": 100.0,
                "type": kind,
                "indexProvider": schema_text.provider(rule),
                "owningConstraint": rule.name if rule.is_unique else None,
                "options": _options(rule),
                "failureMessage": "",
            }


@show(
    "CONSTRAINTS",
    "(ALL|((NODE|REL|RELATIONSHIP) )?(PROPERTY )?(UNIQUE(NESS)?|KEY|EXIST(ENCE)?|TYPE))?",
    "id: Integer, name: String, type: String, entityType: String, labelsOrTypes: List of String, "
    "properties: List of String, ownedIndex: String, propertyType: String, "
    "+options: Map, +createStatement: String",
)
def _constraints(context: Context, said: str) -> Iterator[Row]:
    words = set(said.split()) - {"ALL", "PROPERTY"}
    for rule in Rule.all_of(context.graph):
        if not rule.is_constraint:
            continue
        kind = schema_text.constraint_type(rule)
        if all(word in f"{rule.entity} {kind}" for word in words):
            yield {
                **_rule_row(rule),
                "id": rule.id,
                "type": kind,
                "ownedIndex": rule.name if rule.is_unique else None,
                "propertyType": rule.property_type,
                "options": _options(rule) if rule.is_unique else None,
            }


def _signature(parameters: Iterable[Parameter]) -> str:
    return ", ".join(
        f"{p.name}{f' = {literal(p.default)}' * p.optional} :: {p.type}" for p in parameters
    )


def _described(parameters: Iterable[Parameter]) -> list[Row]:
    return [
        {"name": p.name, "type": str(p.type), "description": "", "isDeprecated": False}
        | ({"default": literal(p.default)} if p.optional else {})
        for p in parameters
    ]


def _first_paragraph(description: str) -> str:
    return " ".join(description.partition("\n\n")[0].split())


@show(
    "PROCEDURES",
    _EXECUTABLE,
    "name: String, description: String, mode: String, worksOnSystem: Boolean, "
    "+signature: String, +argumentDescription: List of Map, +returnDescription: List of Map, "
    f"+admin: Boolean, {_ROLES}, +deprecatedBy: String, +option: Map",
)
def _procedures(context: Context, said: str) -> Iterator[Row]:
    for name, known in context.library.procedures.items():
        if " " in name:  # a command
            continue
        columns = [Parameter(*column) for column in known.columns.items()]
        yields = f" :: ({_signature(columns)})" if columns else ""
        yield {
            "name": name,
            "description": _first_paragraph(known.description),
            "mode": "READ" if known.access == "catalog" else known.access.upper(),
            "worksOnSystem": False,
            "signature": f"{name}({_signature(known.parameters)}){yields}",
            "argumentDescription": _described(known.parameters),
            "returnDescription": _described(columns),
            "admin": False,
            "isDeprecated": known.deprecated_by is not None,
            "deprecatedBy": known.deprecated_by,
            "option": {"deprecated": known.deprecated_by is not None},
        }


_CATEGORIES = {
    "aggregates": "Aggregating",
    "between": "Temporal",
    "lists": "List",
    "mathematics": "Numeric",
    "spatial": "Spatial",
    "strings": "String",
    "temporal": "Temporal",
}


def _category(function: Function) -> str:
    """A built-in function belongs to the topic of the module that defines it."""
    module = function.definition.__module__.rpartition(".")[2]
    return _CATEGORIES.get(module, "Scalar")


@show(
    "FUNCTIONS",
    f"(ALL|BUILT IN|USER DEFINED)? ?{_EXECUTABLE}",
    "name: String, category: String, description: String, "
    "+signature: String, +isBuiltIn: Boolean, +argumentDescription: List of Map, "
    f"+returnDescription: String, +aggregating: Boolean, {_ROLES}, +deprecatedBy: String",
)
def _functions(context: Context, said: str) -> Iterator[Row]:
    for known in context.library.functions.values():
        built_in = known is LIBRARY.find_function(known.name) and not known.name.startswith(
            _PLUGINS
        )
        if not said.startswith("USER DEFINED" if built_in else "BUILT IN"):
            returns = str(known.returns)
            yield {
                "name": known.name,
                "category": _category(known) if built_in else "",
                "description": _first_paragraph(known.description),
                "signature": f"{known.name}({_signature(known.parameters)}) :: {returns}",
                "isBuiltIn": built_in,
                "argumentDescription": _described(known.parameters),
                "returnDescription": returns,
                "aggregating": known.aggregates,
                "isDeprecated": False,
            }


@show(
    "DATABASES",
    r"\S*",
    "name: String, type: String, aliases: List, access: String, +databaseID: String, "
    "+serverID: String, address: String, role: String, writer: Boolean, requestedStatus: String, "
    "currentStatus: String, statusMessage: String, default: Boolean, home: Boolean, "
    "+currentPrimariesCount: Integer, +currentSecondariesCount: Integer, "
    "+requestedPrimariesCount: Integer, +requestedSecondariesCount: Integer, "
    "+creationTime: DateTime, +lastStartTime: DateTime, +lastStopTime: DateTime, +store: String, "
    "+lastCommittedTxn: Integer, +replicationLag: Integer, constituents: List, "
    "+defaultLanguage: String, +options: Map",
)
def _databases(context: Context, said: str) -> Iterator[Row]:
    if said in ("", "DEFAULT", "HOME", _DATABASE.upper()):
        yield {
            "name": _DATABASE,
            "type": "standard",
            "aliases": [],
            "access": "read-only" if context.host.read_only else "read-write",
            "role": "primary",
            "writer": not context.host.read_only,
            "requestedStatus": "online",
            "currentStatus": "online",
            "statusMessage": "",
            "default": True,
            "home": True,
            "constituents": [],
            "databaseID": _DATABASE,
            "lastCommittedTxn": context.graph.base.commit,
            "replicationLag": 0,
            "currentPrimariesCount": 1,
            "currentSecondariesCount": 0,
            "defaultLanguage": "CYPHER 5",
            "options": {},
        }


@procedure("db.info", "", "id: String, name: String, creationDate: String")
def information(context: Context) -> Iterator[Row]:
    """The name of the database, which is also its id. Its date of creation is not kept."""
    yield {"id": _DATABASE, "name": _DATABASE, "creationDate": None}
