"""Commands that tell what there is: help, the schema, the projections."""

from __future__ import annotations

from minigds.cli.directives import directive, directives, find
from minigds.cli.printer import counted_plural
from minigds.cli.state import SessionState
from minigds.registry import reference
from minigds.values.text import identifier

_KEYS = """\
End a statement with `;`. Tab completes, Alt-Enter runs what is typed, Ctrl-R searches the history,
and Ctrl-C cancels. `:help gds` lists the procedures, `:help gds.louvain` describes one, and
`:help algorithms` gives the config keys that all algorithms take."""


@directive(
    "help", "[TOPIC]", choices=lambda session: [*reference.topics(session.library), *directives()]
)
def help_(session: SessionState, topic: str) -> None:
    """Describe a command, a procedure or a function."""
    if not topic:
        usages = {f":{d.name} {d.usage}": d.summary for d in directives().values()}
        lines = reference.aligned([[usage, summary] for usage, summary in usages.items()])
        session.printer.text("\n".join([*lines, "", _KEYS]))
    elif topic.startswith(":") or topic in directives():
        found = find(topic.removeprefix(":"))
        session.printer.text(f":{found.name} {found.usage}\n\n{found.help}")
    else:
        session.printer.text(reference.help_text(session.library, topic.removesuffix("()")))


@directive("graphs")
def graphs(session: SessionState, _: str) -> None:
    """List the projections."""
    session.show(
        session.query(
            "CALL gds.graph.list() YIELD graphName, nodeCount, relationshipCount, memoryUsage "
            "RETURN graphName, nodeCount, relationshipCount, memoryUsage ORDER BY graphName"
        )
    )


@directive("schema")
def schema(session: SessionState, _: str) -> None:
    """Show the labels, relationship types, properties, indexes and constraints."""
    lines = []
    for (label,) in session.query("CALL db.labels()"):
        name = identifier(label)
        lines += _described(session, f"(:{name})", f"(x:{name})", "nodes")
    lines += _described(session, "()", "(x:!%)", "nodes")
    for (kind,) in session.query("CALL db.relationshipTypes()"):
        name = identifier(kind)
        lines += _described(session, f"[:{name}]", f"()-[x:{name}]->()", "relationships")
    for things in ("INDEXES", "CONSTRAINTS"):
        made = session.query(f"SHOW {things} YIELD type, createStatement WHERE type <> 'LOOKUP'")
        lines += [[statement] for _, statement in made]
    session.printer.text("\n".join(reference.aligned(lines)) or "The database is empty.")


def _described(session: SessionState, title: str, pattern: str, things: str) -> list[list[str]]:
    [(total,)] = session.query(f"MATCH {pattern} RETURN count(*)")
    if not total:
        return []
    keys = session.query("CALL db.propertyKeys()").value()
    lines = [[title, counted_plural(total, things)]]
    if keys:
        counts = ", ".join(f"count(x.{identifier(key)})" for key in keys)
        [having] = session.query(f"MATCH {pattern} RETURN {counts}")
        for key, count in zip(keys, having, strict=True):
            if count:
                lines.append([f"  {identifier(key)}", f"on {count:,}" * (count < total)])
    return lines
