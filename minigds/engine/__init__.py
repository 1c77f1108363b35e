"""Runs plans over batches of columns."""
