"""What a statement gave, as plain JSON, and how two such outcomes differ."""

import json
import math
import re

import neo4j

# No two runs agree on these, so only their types are compared.
_VOLATILE = re.compile(r"Millis$|^(jobId|creationTime|modificationTime|sizeInBytes|memoryUsage)$")


def outcome_of(runner, statement, parameters, known_ids):
    """Either `columns`, `rows` and `counters`, or `error` (a status code) and `message`."""
    try:
        result = runner.run(statement, parameters)
        rows = [list(plain(dict(record.items()), known_ids).values()) for record in result]
        counters = vars(result.consume().counters)
    except neo4j.exceptions.Neo4jError as error:
        return {"error": error.code, "message": error.message[:400]}
    counted = {name: n for name, n in sorted(counters.items()) if n and not name.startswith("_")}
    return {"columns": list(result.keys()), "rows": rows, "counters": counted}


def plain(value, known_ids):
    """Ids that a statement hands out are left out: only those of loaded nodes must agree."""

    def convert(value):
        match value:
            case None | bool() | int() | float() | str():
                return value
            case neo4j.graph.Node():
                labels = sorted(value.labels)
                return {"$node": id_of(value), "labels": labels, "map": convert(dict(value))}
            case neo4j.graph.Relationship():
                ends = [id_of(node) for node in value.nodes]
                return {"$relationship": value.type, "ends": ends, "map": convert(dict(value))}
            case neo4j.graph.Path():
                return {"$path": convert([list(value.nodes), list(value.relationships)])}
            case dict():
                return {
                    key: type(item).__name__ if _VOLATILE.search(key) else convert(item)
                    for key, item in value.items()
                }
            case list():
                return [convert(item) for item in value]
            case neo4j.time.DateTime():
                return {"$DateTime": f"{value.iso_format()} {getattr(value.tzinfo, 'zone', '')}"}
            case tuple():  # durations and points
                return {f"${type(value).__name__}": list(value)}
        return {f"${type(value).__name__}": str(value)}

    def id_of(node):
        return node._id if node._id in known_ids else None  # `id` warns that it is deprecated

    return convert(value)


def without(value, keys):
    """An outcome less the columns, and the keys of maps at any depth, that have these names."""

    def prune(value):
        if isinstance(value, dict):
            return {key: prune(item) for key, item in value.items() if key not in keys}
        return [prune(item) for item in value] if isinstance(value, list) else value

    if not keys or "error" in value:
        return value
    kept = [index for index, name in enumerate(value["columns"]) if name not in keys]
    return value | {
        "columns": [value["columns"][index] for index in kept],
        "rows": [[prune(row[index]) for index in kept] for row in value["rows"]],
    }


def difference(theirs, ours, *, ordered=False, tolerance=1e-9, counters=True):
    """The first difference in words, or None. Rows are a bag unless `ordered`."""
    if "error" in theirs or "error" in ours:
        same = theirs.get("error") == ours.get("error")
        return None if same else f"theirs: {_short(theirs)}\nours:   {_short(ours)}"
    compared = [
        {
            "columns": side["columns"],
            "rows": side["rows"] if ordered else sorted(side["rows"], key=_sort_key),
            "counters": side["counters"] if counters else None,
        }
        for side in (theirs, ours)
    ]
    return _differ(*compared, tolerance, "")


def _differ(theirs, ours, tolerance, path):
    if type(theirs) is type(ours):
        if isinstance(theirs, dict) and theirs.keys() != ours.keys():
            only = [{k: a[k] for k in a if k not in b} for a, b in ((theirs, ours), (ours, theirs))]
            return f"{path}: only theirs: {_short(only[0])}\nonly ours: {_short(only[1])}"
        if isinstance(theirs, dict | list) and len(theirs) == len(ours):
            keys = theirs if isinstance(theirs, dict) else range(len(theirs))
            found = (_differ(theirs[k], ours[k], tolerance, f"{path}/{k}") for k in keys)
            return next(filter(None, found), None)
        if isinstance(theirs, float):
            close = math.isclose(theirs, ours, rel_tol=tolerance, abs_tol=tolerance / 1000)
            if close or (math.isnan(theirs) and math.isnan(ours)):
                return None
        elif theirs == ours:
            return None
    return f"{path}: theirs: {_short(theirs)}\n{path}: ours:   {_short(ours)}"


def _sort_key(row):
    rounded = json.loads(json.dumps(row), parse_float=lambda text: f"{float(text) + 0:.5g}")
    return json.dumps(rounded, sort_keys=True), json.dumps(row, sort_keys=True)


def _short(value):
    size = f" ({len(value)} items)" if isinstance(value, list) else ""
    return repr(value)[:700] + size
