"""`%load_ext minigds`: Cypher in the cells of IPython and Jupyter."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import no_var_expand

from minigds.cypher.parser.tokens import unquote_name, words
from minigds.database import Database, connect
from minigds.errors import Error

if TYPE_CHECKING:
    import pandas as pd

_USAGE = "Write it as `%%cypher [DATABASE] [-o VARIABLE]`, with the query on the lines below."


def load_ipython_extension(shell: InteractiveShell) -> None:
    scratch = functools.cache(connect)

    def database_named(name: str | None) -> Database:
        found = shell.user_ns.get(name or "db")
        if isinstance(found, Database):
            return found
        if name is not None:
            raise UsageError(f"`{name}` is not a database. Run `{name} = minigds.connect(...)`.")
        others = [k for k, v in shell.user_ns.items() if isinstance(v, Database) and k[0] != "_"]
        if len({id(shell.user_ns[other]) for other in others}) > 1:
            raise UsageError(f"Say which database to use, as in `%%cypher {others[0]}`.")
        return database_named(others[0]) if others else scratch()

    def cypher(line: str, cell: str | None = None) -> pd.DataFrame | None:
        """Run Cypher, and give the last statement's rows as a DataFrame.

        %%cypher [DATABASE] [-o VARIABLE]
        %cypher QUERY

        DATABASE is a variable that holds a `minigds.connect(...)`. By default it is `db`, or the
        only such variable, or else a database in memory. `$name` in the query is the notebook's
        variable `name`. With `-o`, the DataFrame goes into VARIABLE.
        """
        script, (name, output) = (line, (None, None)) if cell is None else (cell, _options(line))
        wanted = {unquote_name(word.text[1:]) for word in words(script) if word.kind == "parameter"}
        parameters = {key: shell.user_ns[key] for key in wanted if key in shell.user_ns}
        try:
            results = database_named(name).run_script(script, parameters)
            frame = results[-1].to_df() if results and results[-1].keys() else None
        except Error as error:
            raise UsageError(str(error)) from None  # which IPython shows without a traceback
        if results and (plan := results[-1].consume().plan):
            print(plan)
        if output is None:
            return frame
        shell.user_ns[output] = frame
        return None

    # IPython would otherwise paste the values of `$name` and `{name}` into the query's text.
    shell.register_magic_function(no_var_expand(cypher), "line_cell")


def _options(line: str) -> tuple[str | None, str | None]:
    match line.split():
        case []:
            return None, None
        case [name] if name.isidentifier():
            return name, None
        case ["-o", output] if output.isidentifier():
            return None, output
        case [name, "-o", output] | ["-o", output, name] if output.isidentifier():
            return name, output
    raise UsageError(_USAGE)
