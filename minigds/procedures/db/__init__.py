"""Indexes and constraints, the SHOW commands, and the `db.*` procedures."""
