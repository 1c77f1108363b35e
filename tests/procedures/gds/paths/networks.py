def project(db, amounts, arcs, orientation="NATURAL", inverse=False):
    """Node i has the id i and `p` = amounts[i]. An arc is (tail, head, `w`, `cost`)."""
    db.run("UNWIND $amounts AS p CREATE (:N {p: p})", amounts=amounts)
    db.run(
        "UNWIND $arcs AS e MATCH (a), (b) WHERE id(a) = e[0] AND id(b) = e[1] "
        "CREATE (a)-[:R {w: e[2], cost: e[3]}]->(b)",
        arcs=arcs,
    )
    types = {
        "R": {"properties": ["w", "cost"], "orientation": orientation, "indexInverse": inverse}
    }
    db.run("CALL gds.graph.project('g', {N: {properties: 'p'}}, $types)", types=types)
