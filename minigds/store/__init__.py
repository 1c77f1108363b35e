"""The property graph: versioned columns in memory, and their segments in a SQLite file."""
