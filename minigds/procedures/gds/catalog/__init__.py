"""The procedures of the graph catalog: `gds.graph.*`, `gds.util.*` and `gds.collapsePath`.

They make projections from the database, a query or a seed, and stream, write back or drop their
parts. Start with `native_projection.py`.
"""
