"""Each module has a function `run(bench)`, which adds its rows."""
