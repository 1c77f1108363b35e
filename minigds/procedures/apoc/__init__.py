"""The APOC procedures and functions that scripts around GDS use."""
