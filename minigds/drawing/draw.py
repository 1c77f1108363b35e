"""From options to a picture: finding what to draw, and choosing the kind of picture."""

from __future__ import annotations

import importlib.util
import os
import uuid
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from minigds.catalog.projection import NodeIds
from minigds.cypher.parser.tokens import split_script
from minigds.drawing import dendrogram
from minigds.drawing.membership import Membership
from minigds.drawing.network import node_id_column, of_database, of_projection, of_rows
from minigds.drawing.options import Options
from minigds.drawing.picture import Picture, destination
from minigds.drawing.scene import Scene, shortened
from minigds.drawing.styled_network import StyledNetwork
from minigds.errors import ArgumentError, Error, UnsupportedError, counted
from minigds.values.arrays import sorted_unique
from minigds.values.vectors import Vector

if TYPE_CHECKING:
    from minigds.transaction import Transaction

_COMMUNITY_COLUMNS = ("intermediateCommunityIds", "communityIds", "communityId", "componentId")


def draw(
    transaction: Transaction,
    output: str | os.PathLike[str] | None,
    parameters: Mapping[str, object],
    given: Mapping[str, Any],
) -> Picture:
    """Draw what the transaction sees, and save it if there is an `output`."""
    if not all(map(importlib.util.find_spec, ("matplotlib", "rustworkx"))):
        raise UnsupportedError(
            'Pictures need the `viz` extra. Run `pip install ".[viz]"` in your clone of minigds.'
        )
    options = Options.of(given)
    if output is not None:
        destination(output)  # raises on a bad path before the layout is computed
    rows = None if options.query is None else _run(transaction, options.query, parameters)
    if options.graph is None:
        network = of_database(transaction.graph)
    else:
        network = of_projection(transaction.catalog.get(options.graph), transaction.graph)
    merges = rows if rows is not None and rows.keys() >= dendrogram.MERGE_COLUMNS else None
    if merges is not None:
        network = network.among(sorted_unique(np.concatenate(dendrogram.merged_ids(merges))))
    elif rows is not None:
        network = of_rows(network, rows)
        found = (key for key in _COMMUNITY_COLUMNS if key in rows and rows[key].present().any())
        options = replace(options, color=options.color or next(found, None))
    if not len(network):
        raise ArgumentError("There are no nodes to draw. Load some, or change the query.")
    scene = _scene(StyledNetwork.of(network, options), merges, transaction)
    sizes = f"{counted(len(network), 'node')}, {counted(len(network.sources), 'relationship')}"
    if options.title:
        scene.notes.insert(0, sizes + ".")
    scene.title = shortened(options.title or sizes, 100)
    picture = Picture(scene, transaction.path)
    if output is not None:
        picture.save(output)
    return picture


def _run(
    transaction: Transaction, script: str, parameters: Mapping[str, object]
) -> dict[str, Vector]:
    """The columns of the last statement. Earlier ones can make a projection for it."""
    columns: dict[str, Vector] = {}
    for statement in split_script(script):
        try:
            columns = transaction.run(statement.text, parameters).batch.columns
        except Error as error:
            error.point_into(script, statement.start)
            raise
    return columns


def _scene(
    subject: StyledNetwork, merges: Mapping[str, Vector] | None, transaction: Transaction
) -> Scene:
    options, levels = subject.options, subject.levels
    if options.kind == "dendrogram" and options.axes:
        raise ArgumentError("A dendrogram has no use for `position`. Leave one of them out.")
    if options.kind != "network" and not options.axes:
        if merges is not None:
            return dendrogram.merge_scene(subject, merges)
        if levels and (len(levels) > 1 or options.kind == "dendrogram"):
            return dendrogram.level_scene(subject, levels)
    if options.kind == "dendrogram":
        raise ArgumentError(
            "A dendrogram needs a hierarchy. Colour by lists of nested communities, such as "
            "`intermediateCommunityIds`, or query minigds.hierarchicalClustering.dendrogram."
        )
    from minigds.drawing import node_link  # needs the extra

    if len(subject.network) <= options.max_nodes:
        return node_link.node_scene(subject)
    if subject.communities is not None:
        return node_link.community_scene(subject, subject.communities, options.color or "")
    found = _louvain(transaction, subject)
    if options.color is None:
        subject = replace(subject, communities=found)
    scene = node_link.community_scene(subject, found, "Louvain community")
    scene.notes.insert(0, "The communities are Louvain's, as the colour names none.")
    return scene


def _louvain(transaction: Transaction, subject: StyledNetwork) -> Membership:
    """The communities of the whole database or projection, for the nodes that are drawn."""
    name = subject.options.graph or f"picture-{uuid.uuid4()}"
    if temporary := subject.options.graph is None:
        undirected = "{ALL: {type: '*', orientation: 'UNDIRECTED'}}"
        transaction.run(f"CALL gds.graph.project($name, '*', {undirected})", name=name)
    try:
        rows = transaction.run("CALL gds.louvain.stream($name)", name=name).batch.columns
    finally:
        if temporary:
            transaction.run("CALL gds.graph.drop($name) YIELD graphName", name=name)
    indexes = NodeIds(node_id_column(rows, "nodeId")).positions(subject.network.nodes.ids)
    return Membership.of(rows["communityId"].gather(indexes).typed())
