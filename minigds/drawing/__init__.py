"""Pictures. A `Network` becomes a `Scene` of dots and lines, which a `Picture` saves or shows."""
