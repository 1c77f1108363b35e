"""Indexes and constraints in Neo4j's words."""

from __future__ import annotations

from collections.abc import Callable

from minigds.store.schema import Rule

_PROVIDERS = {"TEXT": "text-3.0", "POINT": "point-1.0", "LOOKUP": "token-lookup-1.0"}


def provider(rule: Rule) -> str:
    return _PROVIDERS.get(rule.type, "range-1.0")


def index_type(rule: Rule) -> str | None:
    """The type of the index that the rule is or owns, if any."""
    return "RANGE" if rule.is_unique else None if rule.is_constraint else rule.type


def constraint_type(rule: Rule) -> str:
    if rule.type == "UNIQUE":
        return "UNIQUENESS" if rule.on_nodes else "RELATIONSHIP_UNIQUENESS"
    kinds = {"KEY": "KEY", "NOT NULL": "PROPERTY_EXISTENCE", "TYPED": "PROPERTY_TYPE"}
    return f"{rule.entity}_{kinds[rule.type]}"


def pattern(rule: Rule) -> str:
    inner = f":{rule.label} {{{', '.join(rule.properties)}}}"
    if rule.type == "LOOKUP":
        inner = ":<any-labels>" if rule.on_nodes else ":<any-types>"
    return f"({inner})" if rule.on_nodes else f"()-[{inner}]-()"


def summary(rule: Rule) -> str:
    kind, type_name = "Index", rule.type
    if rule.is_constraint:
        kind, type_name = "Constraint", constraint_type(rule).replace("_", " ")
    typed = f", propertyType={rule.property_type}" if rule.property_type else ""
    return f"{kind}( name='{rule.name}', type='{type_name}', schema={pattern(rule)}{typed} )"


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def create_statement(
    rule: Rule, head: str | None = None, variable: str = "", quote: Callable[[str], str] = quoted
) -> str:
    """`head` is what stands before FOR, by default a space and the rule's name."""
    variable = variable or ("n" if rule.on_nodes else "r")
    inner = variable if rule.type == "LOOKUP" else f"{variable}:{quote(rule.label)}"
    head = f" {quote(rule.name)}" if head is None else head
    head += f" FOR ({inner})" if rule.on_nodes else f" FOR ()-[{inner}]-()"
    keys = "(" + ", ".join(f"{variable}.{quote(name)}" for name in rule.properties) + ")"
    if rule.type == "LOOKUP":
        keys = "EACH labels(n)" if rule.on_nodes else "EACH type(r)"
    if not rule.is_constraint:
        return f"CREATE {rule.type} INDEX{head} ON {keys}"
    requirements = {"KEY": f"{rule.entity} KEY", "TYPED": f":: {rule.property_type}"}
    return f"CREATE CONSTRAINT{head} REQUIRE {keys} IS {requirements.get(rule.type, rule.type)}"
