"""Bulk import and export.

An import takes files or data frames, and gives nodes, relationships and a `Report`. `files` and
`frames` read a `Table`; for CSV, `sniffer` finds the dialect and header, and `type_inference` the
column types. `importer` then writes the tables, with `endpoints` resolving keys to nodes. An export
takes a graph as a `WholeGraph`, which `tabular`, `cypher_dump` or `networks` writes out.
Start at `Importer.add` for imports, and at `whole.py` for exports.
"""
