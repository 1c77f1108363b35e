"""One module per subcommand, named after it, which exposes a click `command`.

Name the module `import_` where its name is a Python keyword. `minigds --help` imports them all, so
import what is costly inside the command. Take the shared options from `cli.options`, and let
`minigds.Error` and `OSError` rise: `cli.failures` reports them.
"""
