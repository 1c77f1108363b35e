"""Building schema and SHOW commands, each as a call of a procedure named for it.

`CREATE INDEX` and `CREATE CONSTRAINT` take one map: `name`, `ifNotExists`, `entityType` (NODE or
RELATIONSHIP), `labelsOrTypes`, `properties`, `options`, `type` (for an index RANGE, TEXT and so
on; for a constraint UNIQUE, KEY, NOT NULL or TYPED) and `propertyType`. `DROP INDEX` and
`DROP CONSTRAINT` take the name and whether IF EXISTS was given. `SHOW INDEXES` and its kin take
the list of their other words, and a list of the names that were given, or null.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from lark import Token

from minigds.cypher import syntax as s
from minigds.cypher.parser.clauses import ClauseBuilder
from minigds.cypher.parser.expressions import Parts, at
from minigds.cypher.parser.patterns import name_of
from minigds.cypher.syntax import constant
from minigds.errors import CypherSyntaxError, UnsupportedError

_SHOWN = {
    "INDEX": "INDEXES",
    "CONSTRAINT": "CONSTRAINTS",
    "PROCEDURE": "PROCEDURES",
    "FUNCTION": "FUNCTIONS",
    "DATABASE": "DATABASES",
    "SETTING": "SETTINGS",
    "TRANSACTION": "TRANSACTIONS",
}


class Builder(ClauseBuilder):
    def call(self, parts: Parts) -> s.Clause:
        if " " in (name := parts[1]):
            raise CypherSyntaxError(
                f"`{name}` is no procedure. Write commands without CALL.", at(name)
            )
        return super().call(parts)

    def index_kind(self, parts: Parts) -> str:
        return str(parts[0])

    def if_not_exists(self, parts: Parts) -> bool:
        return True

    def rule_key(self, parts: Parts) -> s.Expression:
        return self.property([self.variable(parts), parts[1]])

    def rule_keys(self, parts: Parts) -> s.Expression:
        return self.list_of(parts)

    def rule_head(self, parts: Parts) -> Parts:
        return parts

    def requirement(self, parts: Parts) -> dict[str, Any]:
        last = parts[-1]
        if last.type == "TYPE":
            return {"type": "TYPED", "propertyType": str(last)}
        return {"type": "NOT NULL" if last == "NULL" else str(last), "entity": parts[1]}

    def create_index(self, parts: Parts) -> s.Query:
        keyword, kind, head, keys, options = parts
        keys = s.ListOf(()) if kind == "LOOKUP" else keys
        return _creation("CREATE INDEX", keyword, head, keys, options, {"type": kind or "RANGE"})

    def create_constraint(self, parts: Parts) -> s.Query:
        keyword, head, keys, requirement, options = parts
        entity = requirement.pop("entity", None)
        if entity in (("NODE",) if head[-1].relationships else ("REL", "RELATIONSHIP")):
            raise CypherSyntaxError(f"`{entity}` does not fit the pattern. Omit it.", at(entity))
        return _creation("CREATE CONSTRAINT", keyword, head, keys, options, requirement)

    def drop(self, parts: Parts) -> s.Query:
        keyword, subject, name, *if_exists = parts
        arguments = (_rule_name(name), constant(any(if_exists)))
        return s.Query(((s.Call(f"DROP {subject}", arguments, None, position=at(keyword)),),))

    def show_yield(self, parts: Parts) -> Parts:
        return parts

    def show_named(self, parts: Parts) -> Parts:
        return parts

    def show_names(self, parts: Parts) -> s.Expression:
        return s.ListOf(tuple(parts))

    def terminate(self, parts: Parts) -> s.Query:
        keyword, ids, rest = parts
        return _command(s.Call("TERMINATE TRANSACTIONS", (ids,), None, position=at(keyword)), rest)

    def show(self, parts: Parts) -> s.Query:
        keyword, *names, rest = parts
        chosen = None
        if isinstance(names[0], list):
            *names, chosen = names[0]
        said = [_SHOWN.get(name.upper(), name.upper()) for name in names]
        subject = next((word for word in said if word in _SHOWN.values()), " ".join(said))
        if subject not in _SHOWN.values():
            raise UnsupportedError(
                f"`SHOW {subject}` is not supported by minigds, which shows "
                f"{', '.join(_SHOWN.values())}.",
                at(keyword),
            )
        others = s.ListOf(tuple(constant(word) for word in said if word != subject))
        arguments = (others, chosen or constant(None))
        return _command(s.Call(f"SHOW {subject}", arguments, None, position=at(keyword)), rest)


def _command(call: s.Call, rest: Parts | s.Expression | None) -> s.Query:
    """The call, with the WHERE or the YIELD that follows it."""
    if not isinstance(rest, list):
        return s.Query(((replace(call, where=rest),),))
    yields, order, skip, limit, where, then = rest
    kept = s.Projection((), True, False, order or (), skip, limit, where, returns=not then)
    following = then.branches[0] if isinstance(then, s.Query) else [then] if then else []
    return s.Query(((replace(call, yields=yields), kept, *following),))


def _rule_name(name: Token | s.Parameter | None) -> s.Expression:
    return name if isinstance(name, s.Parameter) else constant(name_of(name))


def _creation(
    command: str,
    keyword: Token,
    head: Parts,
    keys: s.Expression,
    options: s.Expression | None,
    details: dict[str, Any],
) -> s.Query:
    name, if_not_exists, pattern = head
    if len(pattern.relationships) > 1 or (
        pattern.relationships and any(node.labels for node in pattern.nodes)
    ):
        raise CypherSyntaxError(
            f"{command} takes a pattern like `(n:Label)` or `()-[r:TYPE]-()`.", at(keyword)
        )
    subject = pattern.relationships[0] if pattern.relationships else pattern.nodes[0]
    labels = subject.labels.names("any") if subject.labels else ()
    several = details["type"] == "FULLTEXT"
    if labels is None or (len(labels) != int(details["type"] != "LOOKUP") and not several):
        raise CypherSyntaxError(f"{command} takes one label or type.", subject.position)
    properties = []
    for key in keys.items if isinstance(keys, s.ListOf) else [keys]:
        if not isinstance(key, s.Property) or key.subject != s.Variable(subject.variable):
            raise CypherSyntaxError(f"Expected a property of `{subject.variable}`.", key.position)
        properties.append(key.key)
    definition = {
        "name": _rule_name(name),
        "ifNotExists": constant(bool(if_not_exists)),
        "entityType": constant("RELATIONSHIP" if pattern.relationships else "NODE"),
        "labelsOrTypes": s.ListOf(tuple(map(constant, labels))),
        "properties": s.ListOf(tuple(map(constant, properties))),
        "options": options or constant(None),
        **{key: constant(value) for key, value in details.items()},
    }
    call = s.Call(command, (s.MapOf(tuple(definition.items())),), None, position=at(keyword))
    return s.Query(((call,),))
