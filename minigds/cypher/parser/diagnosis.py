"""Saying why a statement does not parse: a removed spelling, a missing feature or a mistake."""

from __future__ import annotations

import re
from collections.abc import Iterable

from minigds.cypher.parser.tokens import Word
from minigds.errors import CypherSyntaxError, Error, UnsupportedError, nearest

# Each pattern is matched against the upper-case words, joined by spaces, with `§` put before the
# word at which the parser stopped.
_REMOVED = {
    r"§USING PERIODIC COMMIT": "`USING PERIODIC COMMIT` was removed in Neo4j 5. Write "
    "`LOAD CSV ... AS row CALL (row) { ... } IN TRANSACTIONS`.",
    r"^CREATE CONSTRAINT .*\bASSERT\b": "`ON ... ASSERT` was removed in Neo4j 5. Write "
    "`CREATE CONSTRAINT FOR (n:Label) REQUIRE n.key IS UNIQUE`.",
    r"^CREATE INDEX §?ON §?:": "`CREATE INDEX ON :Label(key)` was removed in Neo4j 5. Write "
    "`CREATE INDEX FOR (n:Label) ON (n.key)`.",
    r"^CREATE §?BTREE": "B-tree indexes were removed in Neo4j 5. Write `CREATE RANGE INDEX`.",
    r"^DROP (INDEX|CONSTRAINT) ON §": "Dropping by pattern was removed in Neo4j 5. Find the name "
    "with `SHOW INDEXES` or `SHOW CONSTRAINTS`, and write `DROP INDEX name`.",
    r"CREATE UNIQUE §": "`CREATE UNIQUE` was removed. Write `MERGE`.",
    r"\{ \w+ §\}": "`{name}` parameters were removed. Write `$name`; a map is `{key: value}`.",
    r"\b(FILTER|EXTRACT) \( \w+ IN [^§]*§(WHERE|\|)": "`filter()` and `extract()` were removed. "
    "Write `[x IN list WHERE condition | result]`.",
    r"^§:": "Commands that start with `:` belong to the shell, and are not Cypher.",
}
_HABITS = {
    r"^§SELECT ": "This is SQL. In Cypher, write `MATCH (n:Label) WHERE ... RETURN n.key`.",
    r"§GROUP BY ": "Cypher has no GROUP BY: the items beside an aggregate are the groups. Omit it.",
    r"§HAVING ": "Cypher has no HAVING. Write `WITH key, count(*) AS n WHERE n > 1`.",
    r"§(NOT )?I?LIKE ": "Cypher has no LIKE. Write CONTAINS, STARTS WITH, ENDS WITH or `=~`.",
    r"§(NOT )?BETWEEN ": "Cypher has no BETWEEN. Write `low <= x <= high`.",
    r"§NOT (IN|CONTAINS|STARTS|ENDS) ": "NOT goes before the whole test, as in `NOT x IN list`.",
    r"(SKIP|OFFSET|LIMIT) [^§]*§(ORDER BY|SKIP|OFFSET) ": "After the items of WITH or RETURN, "
    "write ORDER BY, then SKIP, then LIMIT.",
    r" = §= ": "Cypher compares with a single `=`.",
    r" §& & |& §& ": "Write AND in place of `&&`.",
}
_MISSING = {
    r"^(§?(GRANT|DENY|REVOKE|ALTER|RENAME|ENABLE|DEALLOCATE|REALLOCATE)\b"
    r"|§?(CREATE|DROP|START|STOP) §?(OR §?REPLACE )?(COMPOSITE )?§?"
    r"(DATABASE|USER|ROLE|ALIAS|SERVER))": "Administration of databases, users and roles",
    r"\) §SEARCH ": "The SEARCH clause",
    r"USE GRAPH \. \w+ §\(": "Choosing a graph with a function",
    r"GRAPH §?TYPE|§CURRENT GRAPH": "A graph type",
    r"(::|TYPED) §?VECTOR\b": "The VECTOR type",
}
_SAID_AS = {
    "NAME": "a name",
    "NODE_OPEN": "`(`",
    "PROCEDURE": "a procedure name",
    "TYPE": "a type",
    "ITEM": "an expression",
    "STRING": "a string",
    "INTEGER": "an integer",
    "_DASH": "`-`",
    "_BAR": "`|`",
    "$END": "the end of the statement",
}
_MOST_ALTERNATIVES = 8
_WINDOW = 200  # words either side of the failure that the patterns see


def diagnose(
    words: list[Word], stopped: Word, expected: Iterable[str], spellings: dict[str, str]
) -> Error:
    place = words.index(stopped)
    outline = " ".join(
        ("§" if word is stopped else "") + ("''" if word.kind == "string" else word.text.upper())
        for word in words[max(place - _WINDOW, 0) : place + _WINDOW]
    )
    for pattern, advice in (_REMOVED | _HABITS).items():
        if re.search(pattern, outline):
            return CypherSyntaxError(advice, stopped.start)
    for pattern, feature in _MISSING.items():
        if re.search(pattern, outline):
            return UnsupportedError(
                f"{feature} is not supported by minigds. See docs/compatibility.md.", stopped.start
            )
    if place and words[place - 1].text == ";":
        return CypherSyntaxError(
            "Expected one statement, but there are more. Use `run_script`, or run them one by one.",
            stopped.start,
        )
    found = (
        "Unexpected end of input" if stopped.kind == "end" else f"Invalid input `{stopped.text}`"
    )
    return CypherSyntaxError(
        f"{found[:80]}{_advice(stopped, set(expected), spellings)}", stopped.start
    )


def _advice(stopped: Word, expected: set[str], spellings: dict[str, str]) -> str:
    keywords = [spellings[name] for name in expected if spellings.get(name, "").isalpha()]
    if (
        stopped.kind == "name"
        and len(stopped.text) > 2
        and (match := nearest(stopped.text, keywords))
    ):
        return f". Did you mean `{match}`?"
    if stopped.text in "\u2018\u2019\u201c\u201d" and stopped.text:
        return ": this is a typographic quote. Write `'` or `\"`."
    if "FUNCTION" in expected:
        return ": expected an expression."
    said = {
        _SAID_AS.get(name) or f"`{spellings[name]}`" for name in expected & {*_SAID_AS, *spellings}
    }
    if "MATCH" in expected:
        return ": expected a clause, such as MATCH, CALL or RETURN."
    if len(said) > _MOST_ALTERNATIVES:
        said &= {"`)`", "`]`", "`}`", "`,`", "`AS`", "`THEN`", "`END`", "`WHERE`"}
    return f": expected {' or '.join(sorted(said))}." if said else "."
