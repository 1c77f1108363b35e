"""The procedures of the graph catalog: `gds.graph.*`, `gds.util.*` and their kin."""
