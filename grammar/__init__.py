"""The Cypher grammar, as package data."""
