"""Seeded calls of every operator and function in the library."""

import random
import re

from minigds.procedures import library
from tests.differential.edge_values import TEMPORAL, Call, draw

LIBRARY = library()
_SPELLINGS = {
    "unary -": "-{}",
    "unary +": "+{}",
    "NOT": "NOT {}",
    "IS NULL": "{} IS NULL",
    "IS NOT NULL": "{} IS NOT NULL",
    "[]": "{}[{}]",
    "[..]": "{}[{}..{}]",
    "one character": "trim(BOTH {} FROM 'abca')",
}
_TYPES = (
    "INTEGER",
    "FLOAT NOT NULL",
    "LIST<INTEGER>",
    "LIST<ANY NOT NULL>",
    "PROPERTY VALUE",
    "MAP",
)
_IN_CYPHER_5 = {"replace": 3, **dict.fromkeys((*TEMPORAL, "duration"), 1)}  # the most arguments
_CLOCKS = (".transaction", ".statement", ".realtime")
_CHANGING = ("rand", "randomUUID", "timestamp", "elementId", "gds.version")
_CHANGING += ("apoc.create.uuid", "apoc.create.uuidBase64", "apoc.date.currentTimestamp")
_SHUFFLING = ("apoc.coll.randomItems", "apoc.coll.shuffle", "apoc.text.random")

UNWRITTEN = {"[,]", "once each", "shares none with", "gds.graph.project", "gds.alpha.graph.project"}
"""Operators that only the planner writes, and the aggregations that the catalog's tests compare."""


def _arguments(rng, function, count):
    arguments = []
    for parameter in (*function.parameters, *function.parameters[-1:] * 2)[:count]:
        arguments.append(draw(rng, function.name, parameter, arguments[-1] if arguments else None))
    return arguments


def _operation(rng, operator):
    name = operator.name
    if name == "IS ::":
        return Call(
            name, f"RETURN {{}} IS :: {rng.choice(_TYPES)} AS x", _arguments(rng, operator, 1)
        )
    spelling = _SPELLINGS.get(name, f"{{}} {name} {{}}")
    return Call(name, f"RETURN {spelling} AS x", _arguments(rng, operator, spelling.count("{}")))


def _aggregation(rng, function, count):
    values = []
    for _ in range(rng.randrange(5)):
        values.append(
            draw(rng, function.name, function.parameters[0], values[0] if values else None)
        )
    distinct = "DISTINCT " * (rng.random() < 0.3 and "." not in function.name)
    call = f"{function.name}({distinct}v{', {}' * (count - 1)})"
    template = f"UNWIND [{', '.join(['{}'] * len(values))}] AS v RETURN {call} AS x"
    return Call(function.name, template, values + _arguments(rng, function, count)[1:])


def _function_call(rng, function):
    name, parameters = function.name, function.parameters
    least = sum(not parameter.optional for parameter in parameters)
    pick = min if name in _IN_CYPHER_5 else max
    count = pick(rng.randint(least, len(parameters) + 2 * function.variadic) for _ in range(2))
    if name in TEMPORAL:
        count = rng.choice([0, 1, 1, 1, 1, 2])
    if function.aggregates:
        return _aggregation(rng, function, count)
    if name == "normalize":  # its second argument is a keyword
        form = rng.choice(["NFC", "NFD", "NFKC", "NFKD"])
        return Call(name, f"RETURN normalize({{}}, {form}) AS x", _arguments(rng, function, 1))
    call = f"{name}({', '.join(['{}'] * count)})"
    reads_clock = (name in TEMPORAL and not count) or (name.endswith(".truncate") and count < 2)
    if reads_clock or name in _CHANGING or name.endswith(_CLOCKS):
        call = f"valueType({call})"
    if name in _SHUFFLING:
        call = f"size({call})"
    if name == "apoc.coll.randomItem":
        call = f"size([{call}])"
    if name == "apoc.temporal.toZonedTemporal":
        call += ".epochMillis"
    if "fromepoch" in name:  # the driver holds no year past 9999
        call = f"toString({call})"
    if name in ("id", "apoc.rel.id"):  # the server reuses the ids of relationships
        call += " >= 0"
    if name == "apoc.node.relationship.types":  # in the order of the server's tokens
        call = f"[x IN [{call}] | [x IS NULL, apoc.coll.sort(x)]]"
    if name == "apoc.nodes.relationship.types":
        call = f"[x IN {call} | [x.node, apoc.coll.sort(x.types)]]"
    if name == "apoc.convert.toJson":
        call = f"""apoc.text.replace({call}, '"id":"[0-9]+"', '"id":""')"""
    arguments = _arguments(rng, function, count)
    if name == "range":  # no list of billions
        arguments[:2] = [text if len(text) < 10 else "5" for text in arguments[:2]]
    if re.search(
        r"\.(fill|random|randomItems|repeat|[lr]pad|arabicToRoman)$|exact|text.index", name
    ):
        arguments = [re.sub(r"^-?(\d{10,}.*|1e\d+)$|.*/0\.0\)$", "5", text) for text in arguments]
    is_new = re.match(r"coll\.|format|sinh|cosh|tanh|coth", name) or count > _IN_CYPHER_5.get(
        name, 9
    )
    return Call(name, f"RETURN {call} AS x", arguments, "CYPHER 25 " * bool(is_new))


def names():
    """Whatever is declared has cases, with nothing to add here."""
    functions = [function.name for function in LIBRARY.functions.values()]
    return sorted({*LIBRARY.operators, *functions} - UNWRITTEN)


def by_family(names):
    """Names under `cypher`, `gds`, `apoc.coll`, `apoc.text` and so on."""
    families = {}
    for name in names:
        found = re.match(r"gds|apoc\.\w+", name)
        families.setdefault(found[0] if found else "cypher", []).append(name)
    return families


def calls_of(name, seed, count):
    rng = random.Random(f"{name} {seed}")
    if name in LIBRARY.operators:
        made = [_operation(rng, LIBRARY.operator(name)) for _ in range(count)]
    else:
        made = [_function_call(rng, LIBRARY.function(name)) for _ in range(count)]
    return list(dict.fromkeys(call._replace(arguments=tuple(call.arguments)) for call in made))
