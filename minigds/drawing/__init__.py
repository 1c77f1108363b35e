"""Graph drawing: from a database, projection or query result to an HTML, PNG or SVG picture.

`network` reads the nodes and relationships, and `styled_network` maps their properties to colours
and sizes. `node_link` (a force-directed layout) or `dendrogram` places them in a `Scene` of dots,
lines and text, which a `Picture` renders and saves. Start at `draw.draw`.
"""
