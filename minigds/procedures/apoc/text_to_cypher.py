"""`apoc.text.toCypher`."""

from __future__ import annotations

from minigds.cypher.signatures import READS_GRAPH
from minigds.engine.context import Context
from minigds.procedures.apoc.convert import read_entity, steps_of
from minigds.procedures.apoc.declaring import namespace
from minigds.procedures.apoc.java_text import java_key
from minigds.procedures.apoc.options import ApocConfig
from minigds.registry.config import option
from minigds.values.text import identifier, literal
from minigds.values.types import NodeRef, PathRef, RelationshipRef, Structured, Value


class _CypherConfig(ApocConfig):
    node: str = option("", "The variable of a node.")
    relationship: str = option("", "The variable of a relationship.")
    start: str = option("", "A variable to write in place of a relationship's start node.")
    end: str = option("", "A variable to write in place of a relationship's end node.")
    keep_keys: list[str] | None = option(None, "Write only these keys.")
    skip_keys: list[str] = option([], "Leave out these keys.")
    keep_values: list[Value] | None = option(None, "Write only these values.")
    skip_values: list[Value] = option([], "Leave out these values.")
    skip_null: bool = option(False, "Has no effect, as in APOC.")


@namespace("text", "String")(
    "toCypher",
    "value: Any, config: Map = {}",
    uses_context=True,
    takes_null=True,
    effects=READS_GRAPH,
)
def to_cypher(context: Context, value: Value, given: Value = None) -> str | None:
    """A value as it is written in Cypher. A node or relationship becomes a pattern."""
    config = _CypherConfig.parse(given)
    kept, skipped = (
        set(map(java_key, each or ())) for each in (config.keep_values, config.skip_values)
    )

    def is_wanted(key: str) -> bool:
        return key not in config.skip_keys and (config.keep_keys is None or key in config.keep_keys)

    def element(variable: str, names: list[str], entity: Value) -> str:
        entries = written(read_entity(context, "properties", entity))
        return f"{variable}{''.join(f':{identifier(name)}' for name in names)} {entries}"

    def written(value: Value) -> str | None:
        match value:
            case dict():
                entries = ((k, chosen(value[k])) for k in sorted(value) if is_wanted(k))
                return (
                    "{" + ",".join(f"{identifier(k)}:{text}" for k, text in entries if text) + "}"
                )
            case list() | bytes():
                return f"[{','.join(filter(None, map(chosen, value)))}]"
            case NodeRef():
                labels = sorted(read_entity(context, "labels", value))
                return f"({element(config.node, labels, value)})"
            case RelationshipRef():
                start, end = (
                    f"({name})" if name else written(read_entity(context, part, value))
                    for name, part in ((config.start, "startNode"), (config.end, "endNode"))
                )
                kind = read_entity(context, "type", value)
                return f"{start}-[{element(config.relationship, [kind], value)}]->{end}"
            case PathRef():
                return written(steps_of(value))
            case str():
                return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
        return repr(value) if isinstance(value, Structured) else literal(value)

    def chosen(value: Value) -> str | None:
        is_scalar = not isinstance(value, dict | list | NodeRef | RelationshipRef | PathRef)
        is_kept = config.keep_values is None or not is_scalar or java_key(value) in kept
        return written(value) if is_kept and java_key(value) not in skipped else None

    return chosen(value)
