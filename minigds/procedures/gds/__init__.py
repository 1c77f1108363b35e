"""One declaration for each graph algorithm."""
