"""Named in-memory projections of the graph, and the views of them that algorithms read."""
