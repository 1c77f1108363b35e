"""Every `gds.*` name against GDS's own signatures, and what is said of the names that we lack."""

import json

import pytest

from minigds import errors
from minigds.procedures import library
from minigds.procedures.gds.catalog.cypher_projection import AggregationConfig
from minigds.registry.config import REQUIRED

BOUNDS = ("min", "max", "above", "below")
OLDER_PROJECTION_MAPS = ("nodesConfig", "relationshipConfig", "configuration")


@pytest.fixture(scope="module")
def entries(shared):
    listed = json.loads((shared / "conformance/gds-procedures.json").read_text("utf-8"))
    found = {(entry["name"], entry["kind"] == "procedure"): entry for entry in listed}
    # What the 2.x client sends or expects, beyond those signatures.
    for suffix in ("", ".estimate"):
        found[f"gds.dfs.stats{suffix}", True] = found[f"gds.bfs.stats{suffix}", True]
    # The reference server has this name, and `tests/differential` compares it.
    older = found["gds.graph.project", False] | {"name": "gds.alpha.graph.project"}
    maps = [{"name": n, "type": "Map", "default": None} for n in OLDER_PROJECTION_MAPS]
    found[older["name"], False] = older | {"arguments": older["arguments"][:3] + maps}
    job_id = found["gds.graph.nodeLabel.write", True]["config"]["jobId"]
    for (name, _), entry in found.items():
        if name.endswith("graph.nodeLabel.mutate") and "config" in entry:
            entry["config"]["jobId"] = job_id
        if ".knn." in name and "initialSampler" in entry.get("config", {}):
            entry["config"]["initialSampler"]["values"].append("RANDOMWALK")  # as the server has
        if name.endswith(".listProgress"):
            entry["columns"]["timeStarted"] = "String"
    return found


def registered():
    everything = [(own, True) for own in library().procedures.values()]
    everything += [(own, False) for own in library().functions.values()]
    return {(own.name, kind): own for own, kind in everything if own.name.startswith("gds.")}


def same_type(ours, theirs):
    """GDS declares `Any` or `List` where it checks the type later, as we may do at once."""
    loose = {"Any": ours, "Node or Integer or List": "List of Node or Integer"}
    return ours in (theirs, loose.get(theirs)) or (ours == "Any" and " or " in theirs)


def argument_mismatches(own, entry):
    ours = [(p.name, p.optional, p.default) for p in own.parameters]
    theirs = [(a["name"], "default" in a, a.get("default")) for a in entry["arguments"]]
    if ours != theirs:
        yield f"arguments {ours} should be {theirs}"
    for parameter, argument in zip(own.parameters, entry["arguments"], strict=False):
        if not same_type(parameter.declared, argument["type"]):
            yield f"{parameter.name} is {parameter.declared}, not {argument['type']}"


def key_mismatches(option, key):
    if not same_type(option.type, key["type"]):
        yield f"type {option.type} should be {key['type']}"
    if (option.default is not REQUIRED) != key["optional"]:
        yield f"optional should be {key['optional']}"
    default = option.default() if callable(option.default) else option.default
    if "default" in key and not option.default_from and folded(default) != folded(key["default"]):
        yield f"default {default!r} should be {key['default']!r}"
    if folded(option.default_from and option.default_from.replace("_", "")) != folded(
        key.get("default_from")
    ):
        yield f"default_from should be {key.get('default_from')}"
    # We may refuse more than GDS declares, such as a count of 0, but nothing inside its bounds.
    if any(bound in key for bound in BOUNDS):
        for bound in BOUNDS:
            if bound in key and getattr(option, bound) != key[bound]:
                yield f"{bound} {getattr(option, bound)} should be {key[bound]}"
    if "values" in key:
        if option.values is not None and folded(sorted(option.values, key=str.lower)) != folded(
            sorted(key["values"], key=str.lower)
        ):
            yield f"values {option.values} should be {key['values']}"
        if option.values is None and option.parse is None:
            yield f"takes any value, not only {key['values']}"


def folded(value):
    if isinstance(value, list | tuple):
        return [folded(item) for item in value]
    return value.lower() if isinstance(value, str) else value


def config_mismatches(own, entry, entries):
    if entry["kind"] == "function":
        return  # it declares no options
    while "config_from" in entry:
        entry = entries[entry["config_from"], True]
    if entry["kind"] == "procedure":
        options = own.details.options if own.details else []
    else:
        options = AggregationConfig.options.values()
    ours, theirs = {option.key: option for option in options}, entry.get("config", {})
    if ours.keys() != theirs.keys():
        yield f"extra keys {ours.keys() - theirs.keys()}, missing {theirs.keys() - ours.keys()}"
    for name in ours.keys() & theirs.keys():
        yield from (f"{name}: {text}" for text in key_mismatches(ours[name], theirs[name]))


def mismatches(own, entry, entries):
    if entry is None:
        yield "GDS has no such name"
        return
    yield from argument_mismatches(own, entry)
    yield from config_mismatches(own, entry, entries)
    if entry["kind"] != "procedure":
        if own.returns.declared != entry["returns"]:
            yield f"returns {own.returns.declared}, not {entry['returns']}"
        return
    columns = {name: kind.declared for name, kind in own.columns.items()}
    if list(columns.items()) != list(entry["columns"].items()):
        yield f"columns {columns} should be {entry['columns']}"
    if "deprecated_by" in entry and own.deprecated_by != entry["deprecated_by"]:
        yield f"should be deprecated by {entry['deprecated_by']}"


def test_every_signature_is_that_of_gds(entries):
    found = [
        f"{key[0]}: {text}"
        for key, own in registered().items()
        for text in mismatches(own, entries.get(key), entries)
    ]
    assert not found, "\n".join(found)


def test_every_name_of_gds_is_registered_or_unsupported(db, entries):
    unexplained = []
    for name, is_procedure in sorted(entries.keys() - registered().keys()):
        with pytest.raises(errors.Error) as caught:
            db.run(f"CALL {name}()" if is_procedure else f"RETURN {name}()")
        if "Unsupported" not in caught.value.code or f"`{name}`" not in caught.value.message:
            unexplained.append(name)
    assert not unexplained, " ".join(unexplained)


def test_every_older_name_of_what_we_have_is_registered(entries):
    ours = registered()
    older = {key for key, entry in entries.items() if (entry.get("deprecated_by"), key[1]) in ours}
    assert older and older <= ours.keys()


@pytest.mark.parametrize(
    ("query", "kind", "words"),
    [
        ("CALL gds.graph.create('g', '*', '*')", "ProcedureNotFound", "`gds.graph.project`"),
        ("CALL gds.graph.create.cypher()", "ProcedureNotFound", "`gds.graph.project.cypher`"),
        ("CALL gds.beta.graph.create.subgraph()", "ProcedureNotFound", "`gds.graph.filter`"),
        ("CALL gds.beta.knn.write('g')", "ProcedureNotFound", "write `gds.knn.write`"),
        ("CALL algo.unionFind.stream()", "ProcedureNotFound", "write `gds.wcc.stream`"),
        ("CALL algo.louvain()", "ProcedureNotFound", "write `gds.louvain.write`"),
        ("CALL db.indexes()", "ProcedureNotFound", "SHOW INDEXES"),
        ("RETURN algo.getNodeById(0)", "SyntaxError", "write `gds.util.asNode`"),
        ("CALL gds.louvain.strem('g')", "ProcedureNotFound", "mean `gds.louvain.stream`"),
        ("CALL gds.graph.projcet('g')", "ProcedureNotFound", "mean `gds.graph.project`"),
        ("CALL apoc.load.cvs('f')", "ProcedureNotFound", "mean `apoc.load.csv`"),
        ("CALL db.lables()", "ProcedureNotFound", "mean `db.labels`"),
        ("CALL gds.util.asNode(0)", "ProcedureNotFound", "It is a function"),
        ("CALL apoc.load.jdbc('f')", "Unsupported", "`apoc.load.jdbc`"),
        ("CALL db.index.fulltext.queryNodes()", "Unsupported", "`db.index.fulltext.queryNodes`"),
        ("CALL dbms.security.listUsers()", "Unsupported", "`dbms.security.listUsers`"),
        ("CALL gds.beta.graphSage.train('g')", "Unsupported", "gds.fastRP"),
        ("RETURN apoc.xml.parse('a')", "Unsupported", "`apoc.xml.parse`"),
        ("RETURN graph.names()", "Unsupported", "`graph.names`"),
    ],
)
def test_a_missing_name_says_what_to_do(db, query, kind, words):
    with pytest.raises(errors.Error) as caught:
        db.run(query)
    assert kind in caught.value.code
    assert words in caught.value.message
