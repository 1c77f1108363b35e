"""What to say of a name that minigds lacks, but that Neo4j, APOC or GDS has or once had."""

from __future__ import annotations

import re

from minigds.engine.library import Library
from minigds.errors import (
    CypherSyntaxError,
    Error,
    ProcedureNotFoundError,
    UnsupportedError,
    nearest,
)
from minigds.procedures.gds.older_names import OLDER_NAMES

# Each is tried on what follows `gds.`, `gds.alpha.`, `gds.beta.` or `algo.`.
_RESPELLINGS = (
    (r"^graph\.(create|load)\.subgraph", "graph.filter"),
    (r"^graph\.(create|load)", "graph.project"),
    (r"^graph\.remove$", "graph.drop"),
    (r"^graph\.project\.subgraph", "graph.filter"),
    (r"^(unionFind|connectedComponents)", "wcc"),
    (r"^triangle(\.stream)?$", "triangles"),
    (r"^triangle\.", "triangleCount."),
    (r"^betweenness\.sampled", "betweenness"),
    (r"^harmonic", "closeness.harmonic"),
    (r"^(randomProjection|fastRPExtended)", "fastRP"),
    (r"^ml\.ann", "knn"),
    (r"^ml\.oneHotEncoding", "util.oneHotEncoding"),
    (r"^kShortestPaths", "shortestPath.yens"),
    (r"^shortestPath\.deltaStepping", "allShortestPaths.delta"),
    (r"^shortestPaths", "allShortestPaths.dijkstra"),
    (r"^shortestPath(?=$|\.stream|\.write)", "shortestPath.dijkstra"),
    (r"^spanningTree\.k(min|max)", "kSpanningTree"),
    (r"^spanningTree\.(minimum|maximum)", "spanningTree"),
    (r"^influenceMaximization\.greedy", "influenceMaximization.celf"),
    (r"^similarity\.(jaccard|overlap)\.", "nodeSimilarity."),
    (r"^similarity\.(cosine|pearson|euclidean)\.", "knn."),
    (r"^(asNodes?|isFinite|isInfinite|NaN)$", r"util.\1"),
    (r"^getNode(s?)ById$", r"util.asNode\1"),
    (r"^(topologicalSort|longestPath)", r"dag.\1"),
)

_GDS_LACKS = {
    r"((alpha|beta)\.)?(pipeline|ml\.(linkPrediction|nodeClassification|pipeline))\..+": (
        "It has no pipelines. Stream the features to a library such as scikit-learn."
    ),
    r"((alpha|beta)\.)?(graphSage|ml\.kge)\..+": "For embeddings, use gds.fastRP.",
    r"((alpha|beta)\.)?model\..+": "It trains no models, so it has no model catalog.",
    r"(alpha\.)?(backup|restore)": "Projections live in memory: project them again.",
    r"(beta\.)?graph\.export(\.csv(\.estimate)?)?": (
        "Stream the graph with gds.graph.nodeProperties.stream and gds.graph.relationships.stream."
    ),
    r"graph\.project\.remote|(alpha\.)?(systemMonitor|config\..+)|memory\.(list|summary)": "",
    r"userLog": "",
}

_APOC = """
    agg algo any atomic bitwise bolt case coll config convert couchbase create custom cypher data
    date diff do dv es example export generate graph hashing help import index json label load lock
    log map math merge meta metrics ml mongo monitor neighbors node nodes number path paths periodic
    redis refactor rel schema scoring search spatial static stats systemdb temporal text trigger ttl
    util uuid version warmup when xml
"""
_NEO4J_PROCEDURES = """
    db.cdc db.checkpoint db.create db.createLabel db.createProperty
    db.createRelationshipType db.index db.listLocks db.prepareForReplanning
    db.stats dbms.cluster dbms.info
    dbms.killConnection dbms.killConnections dbms.licenseAgreementDetails dbms.listActiveLocks
    dbms.listCapabilities dbms.listConnections dbms.listPools dbms.queryJmx
    dbms.routing dbms.scheduler dbms.security dbms.setConfigValue genai
    tx.getMetaData tx.setMetaData
"""
_NEO4J_FUNCTIONS = """
    db.nameFromElementId genai graph vector vector_dimension_count
    vector_distance vector_norm
"""
_REMOVED_FROM_NEO4J = {
    "db.constraints": "SHOW CONSTRAINTS",
    "db.createindex": "CREATE INDEX FOR (n:Label) ON (n.key)",
    "db.createnodekey": "CREATE CONSTRAINT FOR (n:Label) REQUIRE n.key IS NODE KEY",
    "db.createuniquepropertyconstraint": "CREATE CONSTRAINT FOR (n:Label) REQUIRE n.key IS UNIQUE",
    "db.indexdetails": "SHOW INDEXES YIELD *",
    "db.indexes": "SHOW INDEXES",
    "db.schema": "db.schema.visualization",
    "db.schemastatements": "SHOW CONSTRAINTS YIELD createStatement",
    "dbms.functions": "SHOW FUNCTIONS",
    "dbms.procedures": "SHOW PROCEDURES",
    "distance": "point.distance",
    "has": "n.key IS NOT NULL",
    "rels": "relationships",
    "str": "toString",
    "toint": "toInteger",
}


def explain_missing(library: Library, kind: str, name: str) -> Error | None:
    """None leaves a name to the usual error, which suggests the nearest one."""
    is_function = kind == "function"
    if name in library.procedures or name.lower() in library.functions:
        return None  # it is of the other kind
    known = [f.name for f in library.functions.values()] if is_function else [*library.procedures]
    if (advice := _lacking_gds(name)) is None and (today := _todays_name(library, name)):
        removed = f"It was removed: write `{today}`."
        if is_function:
            return CypherSyntaxError(f"Unknown function '{name}'. {removed}")
        return ProcedureNotFoundError(
            f"There is no procedure with the name `{name}` registered for this database instance. "
            + removed
        )
    if advice is None and not _in_neo4j(name, is_function, known):
        return None
    listed = "SHOW FUNCTIONS" if is_function else "SHOW PROCEDURES"
    return UnsupportedError(
        f"minigds does not support the {kind} `{name}`. {advice or f'{listed} lists what it has.'}"
    )


def _lacking_gds(name: str) -> str | None:
    """Advice, perhaps empty, if the name is of a part of GDS that is not here."""
    name = OLDER_NAMES.get(name, name)
    for pattern, advice in _GDS_LACKS.items():
        if re.fullmatch(rf"gds\.({pattern})", name):
            return advice
    return None


def _todays_name(library: Library, name: str) -> str | None:
    if name.lower() in _REMOVED_FROM_NEO4J:
        return _REMOVED_FROM_NEO4J[name.lower()]
    if not (found := re.fullmatch(r"(gds(?:\.alpha|\.beta)?|algo)\.(.+)", name)):
        return None
    rest = found[2]
    for pattern, today in _RESPELLINGS:
        rest = re.sub(pattern, today, rest)
    # Before GDS 1.0, the name without a mode wrote its result.
    modes = ("", ".write", ".stream") if found[1] != "gds" else ("",)
    for candidate in (f"gds.{rest}{mode}" for mode in modes):
        if candidate in library.procedures or candidate.lower() in library.functions:
            return candidate
    return None


def _in_neo4j(name: str, is_function: bool, known: list[str]) -> bool:
    """Whether a name is one of Neo4j's, or in one of its namespaces and no slip for one of ours."""
    listed = (_NEO4J_FUNCTIONS if is_function else _NEO4J_PROCEDURES).lower().split()
    if name.lower() in listed:
        return True
    spaces = [*listed, *(f"apoc.{space}" for space in _APOC.split())]
    inside = any(f"{name.lower()}.".startswith(f"{space}.") for space in spaces)
    return inside and not _is_slip(name.lower(), (nearest(name, known) or "").lower())


def _is_slip(typed: str, meant: str) -> bool:
    """Whether one letter was added, dropped or changed, or two were swapped."""
    while typed and meant and typed[0] == meant[0]:
        typed, meant = typed[1:], meant[1:]
    while typed and meant and typed[-1] == meant[-1]:
        typed, meant = typed[:-1], meant[:-1]
    return max(len(typed), len(meant)) <= 1 or (len(typed) == 2 and typed == meant[::-1])
