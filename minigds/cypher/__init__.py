"""From query text to a syntax tree, and from that to a checked plan. Knows no data."""
