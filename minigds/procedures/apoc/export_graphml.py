"""The GraphML of `apoc.export.graphml.*`."""

from __future__ import annotations

from collections.abc import Mapping

from minigds.errors import ProcedureError
from minigds.exchange.networks import require_xml
from minigds.procedures.apoc.export_source import ExportConfig, Pieces, Source
from minigds.procedures.apoc.json_writer import cell_text
from minigds.registry.config import option
from minigds.values.types import Value

_SCHEMA = "http://graphml.graphdrawing.org/xmlns"
_HEAD = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    f'<graphml xmlns="{_SCHEMA}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
    f'xsi:schemaLocation="{_SCHEMA} {_SCHEMA}/1.0/graphml.xsd">\n'
)
_IN_TEXT = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_TEXT = str.maketrans(_IN_TEXT)
_ATTRIBUTE = str.maketrans(_IN_TEXT | {'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})
_SCALARS = ("boolean", "long", "double")


class GraphmlConfig(ExportConfig):
    use_types: bool = option(False, "Declare the type of each key.")
    format: str = option(
        "cypher-shell",
        "`gephi` adds a `label` to show, and a `TYPE`.",
        values=["cypher-shell", "gephi"],
    )
    caption: list[str] = option(
        ["name", "title", "label", "id"], "For `gephi`: the first of these is a node's `label`."
    )
    read_labels: bool = option(False, "Has no effect: labels are always written.")
    store_node_ids: bool = option(False, "Has no effect: ids are always written.")
    default_relationship_type: str = option("RELATED", "Has no effect: types are always written.")


def _attribute(text: str) -> str:
    return require_xml(text).translate(_ATTRIBUTE)


def _data(*maps: Mapping[str, Value]) -> str:
    return "".join(
        f'<data key="{_attribute(key)}">{require_xml(cell_text(value)).translate(_TEXT)}</data>'
        for entries in maps
        for key, value in entries.items()
    )


def _key(name: str, owner: str, kinds: set[str], config: GraphmlConfig) -> str:
    """A key whose values differ in type is declared as text."""
    kind, types = "".join(kinds) if len(kinds) == 1 else "string", ""
    if config.use_types:
        types = f' attr.type="{kind if kind in _SCALARS else "string"}"'
        if kind.endswith("[]"):
            types += f' attr.list="{kind[:-2] if kind[:-2] in _SCALARS else "string"}"'
    return f'<key id="{_attribute(name)}" for="{owner}" attr.name="{_attribute(name)}"{types}/>\n'


def write_graphml(source: Source, config: GraphmlConfig) -> Pieces:
    for_gephi = config.format == "gephi"
    yield "", _HEAD
    for owner, entities, own in (
        ("node", source.node_refs, ["labels", "TYPE", "label"] if for_gephi else ["labels"]),
        ("edge", source.relationship_refs, ["label", "TYPE"] if for_gephi else ["label"]),
    ):
        types = source.property_types(entities)
        if for_gephi and "TYPE" in types:
            raise ProcedureError("The `gephi` format needs the key `TYPE`. Rename that property.")
        for name in dict.fromkeys([*types, *own] if len(entities) else ()):
            yield "", _key(name, owner, types.get(name, {"string"}), config)
    yield "", '<graph id="G" edgedefault="directed">\n'
    for node in source.nodes():
        labels = "".join(f":{label}" for label in sorted(node.labels))
        added: dict[str, Value] = {"labels": labels} if labels else {}
        if labels and for_gephi:
            keys = [key for key in config.caption if key in node] or list(node)
            added = {"TYPE": labels, "label": node[keys[0]] if keys else node.id}
        head = f'<node id="n{node.id}"' + f' labels="{_attribute(labels)}"' * bool(labels)
        added = {key: value for key, value in added.items() if key not in node}
        yield "", f"{head}>{_data(added, node)}</node>\n"
    for one in source.relationships():
        added = {key: one.type for key in ("label", "TYPE")[: 1 + for_gephi] if key not in one}
        ends = f'source="n{one.start_node.id}" target="n{one.end_node.id}"'
        head = f'<edge id="e{one.id}" {ends} label="{_attribute(one.type)}">'
        yield "", f"{head}{_data(added, one)}</edge>\n"
    yield "", "</graph>\n</graphml>\n"
