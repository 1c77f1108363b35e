"""The differences from Neo4j that a call of a function may show. The docs give the reasons."""

import json
import re

from tests.differential.edge_values import TEMPORAL
from tests.differential.harness import listed
from tests.differential.outcomes import difference

_JAVA_FAULT = "NullPointer|ClassCast|OutOfBounds|fromIndex|Nodes must not be null|NoSuchElement"
_HUGE = r"2147483648|900719925474099|922337203685477|1e19|1e300|/0\.0"
_SETS = ("union", "intersection", "subtract", "disjunction", "duplicates")
_FAULTY = r"apoc\.(coll\.(sort|.*Sorted)|agg\.(statistics|percentiles|...Items)|number\.parse"
_FAULTY += r"|text\.\w*(apitalize|amelCase|hone|pad))"
"""These also throw on values that are not null: mixed lists, negative numbers, empty words."""
_COERCING = ("AND", "OR", "XOR", "NOT", "tail", "unary +", "[..]", "[]")


def _code(outcome):
    return outcome.get("error", "").rpartition(".")[2]


def _same_bags(theirs, ours):
    def bag(outcome):
        text = json.dumps(outcome["rows"][0][0]).replace("-0.0", "0.0")
        return {json.dumps(item) for item in json.loads(text, parse_int=float) or ()}

    return bag(theirs) == bag(ours)


def _accepts_more(call, text, theirs):
    message = theirs["message"]
    return (
        call.name == "apoc.math.round"
        or (call.name in ("unary -", "duration") and text.startswith("duration("))
        or (call.name == "duration" and re.search("quarters|P1.5DT1H", text))
        or "signature for Now: Provided input was [Map" in message
        or "Props to be a map" in message
        or "Unsupported unit: DAY" in message
        or "Expected an integer between" in message
    )


def _of_failure(call, text, theirs, ours):
    """At least one side failed."""
    their_words, our_words = theirs.get("message", ""), ours.get("message", "")
    if "DatabaseError" in ours.get("error", ""):
        return None
    if "error" in theirs and _accepts_more(call, text, theirs):
        return listed("More is accepted")
    if _code(theirs) == "ExecutionFailed" or re.search(_JAVA_FAULT, their_words):
        has_cause = "error" in ours or "null" in text or re.match(_FAULTY, call.name)
        return listed("Faults inside Neo4j") if has_cause else None
    if _code(theirs) == "SyntaxError" and re.search("Type mismatch|range 0.0 to 1.0", their_words):
        is_refused = "error" in ours or "null" in text or "AS v" in call.template
        return (
            listed("Wrong types") if is_refused or call.name in ("+", "=~", "AND", "OR") else None
        )
    if "not describing a valid point" in their_words and _code(theirs) == "SyntaxError":
        return listed("Wrong types")
    if call.name == "range" and "null" in call.arguments and "cannot be zero" in their_words:
        return listed("Wrong types")
    gives_nothing = ours.get("rows") in ([[None]], [[[]]], [[{}]])
    got_null = "null" in call.arguments or "json can not be null" in their_words
    if _code(theirs) == "ProcedureCallFailed" and got_null and gives_nothing:
        return listed("Faults inside Neo4j")
    if "The APOC config key" in our_words:
        return listed("Unknown APOC config")
    if "Can't coerce" in their_words and call.name.startswith("apoc.agg") and "rows" in ours:
        return listed("Wrong types") if re.search(r"None|\[\[\[\]", str(ours["rows"])) else None
    if _code(theirs) == "TypeError" and "null" in call.arguments and ours.get("rows") == [[None]]:
        return listed("Wrong types") if call.name.startswith(("gds.", "apoc.")) else None
    if "Type mismatch" in our_words:
        if "error" in theirs and re.search(r"percentile|vector\.|truncate|^round", call.name):
            return listed("Wrong types")
        if (
            "Can't coerce" in their_words
            and call.name in TEMPORAL
            and _code(ours) == "ProcedureCallFailed"
        ):
            return listed("Wrong types")
        is_plugin = re.match(r"apoc\.|gds\.", call.name)
        is_coerced = call.name in _COERCING or (
            is_plugin
            and re.search(
                "expected (a )?(List|ByteArray|Map but was (Node|Rel)|Integer but was Float)",
                our_words,
            )
        )
        is_unchecked = theirs.get("rows") == [[None]] and "null" in call.arguments
        if is_coerced or is_unchecked or (_code(ours) == "SyntaxError" and "error" in theirs):
            return listed("Wrong types")
    if "linkprediction" in call.name and re.search("Unexpected config|direction", our_words):
        return listed("Link prediction config")
    if _code(theirs) == "Forbidden" and _code(ours) == "AccessMode":
        return listed("Faults inside Neo4j")
    if "error" not in theirs and re.search("batchSize|Each percentile", our_words):
        return listed("Numbers out of range")
    return None


def _is_apoc_fault(name, text, theirs):
    """Where APOC silently gives a wrong answer, or its own internals."""
    their_value = str(theirs.get("rows"))
    return {
        "apoc.coll.frequenciesAsMap": re.search(r"NO_VALUE|(List|Map)\{", their_value),
        "apoc.number.arabicToRoman": re.search("XM|XD", their_value),
        "apoc.number.romanToArabic": "MXM" in text,
        "apoc.number.exact.toInteger": "Digits < 0" in theirs.get("message", "")
        or re.match(r"'\d{10}[\d.]*', [1-9]", text),
        "apoc.node.relationship.types": "Pair.getLeft()" in theirs.get("message", ""),
        "apoc.text.doubleMetaphone": "null" in their_value,
        "apoc.text.toCypher": re.search(r"(date|time|duration|point)\(|\\", text),
        "apoc.text.toUpperCase": re.search("FOO", text),
        "apoc.date.parse": "1500-" in text and "/" in text,
        "apoc.temporal.toZonedTemporal": "1500-" in text and "/" in text,
        "apoc.temporal.format": text[:1] in "rp"
        or re.search(r"6\.7|\[XXX|^\[\['(VV|B a)", their_value),
        "apoc.temporal.formatDuration": "6.007S" in text and "6.7" in their_value,
        "apoc.agg.percentiles": re.fullmatch(r"\[\[\[None(, None)*\]\]\]", their_value),
    }.get(name)


def allowed(call, theirs, ours):
    """The name under which the docs list this difference, or None."""
    name, text = call.name, ", ".join(call.arguments)
    overflows = r"to(Integer|Float).*|abs|/|range|round|duration|\[\.\.\]|percentile.*"
    overflows += r"|apoc.(text.split|coll.partition|agg.statistics)|gds.util.asNodes?"
    overflows += (
        r"|apoc.(agg.(product|percentiles)|coll.(runningTotal|sumLongs)|date.(add|convert|toYears))"
    )
    overflows += r"|apoc.text.hexValue"
    if re.fullmatch(overflows, name) and re.search(_HUGE, text):
        return listed("Numbers out of range")
    if name.startswith("gds.util.asNode") and re.search(r"\d\.\d|e-", text):
        return listed("Numbers out of range")
    if "null" in call.arguments and re.search(r"sameCommunity|graph\.exists", name):
        return listed("Faults inside Neo4j")
    if name.endswith(("coth", "math.tanh")) and "nan" in str(theirs.get("rows")):
        is_limit = ours.get("rows") in ([[1.0]], [[-1.0]])
        return listed("Numbers out of range") if is_limit else None
    if _is_apoc_fault(name, text, theirs):
        return listed("Faults inside APOC")
    if "error" in theirs or "error" in ours:
        return _of_failure(call, text, theirs, ours)
    if name in ("keys", *(f"apoc.coll.{each}" for each in _SETS)) and _same_bags(theirs, ours):
        return listed("Order of sets")
    if (
        re.match(
            r"[<>]|percentile|apoc.math.c[os][tc]h|apoc.agg.product|apoc.coll.(min|max|sort)|min|max",
            name,
        )
        and "-0.0" in text
    ):
        return listed("Equal numbers")
    if name in ("=", "<>", "<", "<=", ">", ">=") and len(re.findall(r"\d{16}", text)) == 2:
        return listed("Equal numbers")
    if re.search("overlap|oneHot|sameCommunity", name) and re.search(r"\d\.0\b|\bm\b", text):
        return listed("Equal numbers")
    if (
        name.startswith("apoc.text")
        and "😀" in text
        and ("?" in str(theirs["rows"]) or "Groups" in name)
    ):
        return listed("Faults inside Neo4j")
    if name == "replace" and len(call.arguments) == 4 and "😀" in call.arguments[0]:
        is_cut_short = ours["rows"][0][0].startswith(theirs["rows"][0][0])
        return listed("Faults inside Neo4j") if is_cut_short else None
    if name == "range" and ours["rows"] == [[[]]] and len(theirs["rows"][0][0]) == 1:
        return listed("Faults inside Neo4j")
    if "LIST<ANY NOT NULL>" in call.template and "null" in text:
        return listed("Faults inside Neo4j")
    if name == "avg" and all("$Duration" in str(side["rows"]) for side in (theirs, ours)):
        (*whole, nanos), (*own_whole, own_nanos) = (
            side["rows"][0][0]["$Duration"] for side in (theirs, ours)
        )
        is_close = whole == own_whole and abs(nanos - own_nanos) < 10
        return listed("Rounded statistics") if is_close else None
    if name == "apoc.agg.graph":
        graphs = [side["rows"][0][0] for side in (theirs, ours)]
        bags = [{k: sorted(json.dumps(e, sort_keys=True) for e in g[k]) for k in g} for g in graphs]
        return listed("Order of sets") if bags[0] == bags[1] else None
    if name == "apoc.agg.percentiles" and not difference(theirs, ours, tolerance=2e-3):
        return listed("Rounded statistics")
    if name == "apoc.agg.statistics":
        (summary,), *_ = theirs["rows"]
        if ours["rows"][0][0]["minNonZero"] is None:
            theirs = theirs | {"rows": [[summary | {"minNonZero": None}]]}
        return None if difference(theirs, ours, tolerance=2e-3) else listed("Rounded statistics")
    if re.match("apoc.convert.to.*Json", name) and json.loads(*theirs["rows"][0]) == json.loads(
        *ours["rows"][0]
    ):
        return listed("Order of sets")
    if name.startswith("vector.") and not difference(theirs, ours, tolerance=1e-6):
        return listed("Rounded statistics")
    return None
