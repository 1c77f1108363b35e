"""Import and export: tables and whole graphs, to and from files and Python objects."""
