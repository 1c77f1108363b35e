"""`SHOW SETTINGS` and `dbms.listConfig`: what `connect` was given, under Neo4j's names."""

from __future__ import annotations

import re
from collections.abc import Iterator

from minigds.engine.context import Context
from minigds.errors import UnsupportedError, listing
from minigds.procedures.db.show import show
from minigds.registry.procedure import Row, procedure


def _duration_text(seconds: float | None) -> str:
    milliseconds = round((seconds or 0) * 1000) if seconds != float("inf") else 0
    return f"{milliseconds}ms" if milliseconds % 1000 else f"{milliseconds // 1000}s"


def _size_text(size: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if size < 1024:
            return f"{size:.{0 if unit == 'B' else 2}f}{unit}"
        size /= 1024
    return f"{size:.2f}TiB"


@show(
    "SETTINGS",
    "",
    "name: String, value: String, isDynamic: Boolean, defaultValue: String, description: String, "
    "+startupValue: String, +isExplicitlySet: Boolean, +validValues: String, "
    "+isDeprecated: Boolean",
)
def _settings(context: Context, said: str) -> Iterator[Row]:
    own, host = context.settings, context.host
    memory = _size_text(own.memory_limit)
    for name, value, default, description in (
        ("db.memory.transaction.max", memory, None, "What a statement may hold: `memory_limit`."),
        ("db.query.default_language", "CYPHER_5", "CYPHER_5", "Of a query that names none."),
        ("db.temporal.timezone", "Z", "Z", "The zone of a time that is given none."),
        (
            "db.transaction.timeout",
            _duration_text(own.timeout),
            "0s",
            "For each statement: `timeout`.",
        ),
        ("initial.dbms.default_database", "neo4j", "neo4j", "The name of the one database."),
        (
            "server.databases.default_to_read_only",
            str(host.read_only).lower(),
            "false",
            "Whether writes are refused: `read_only`.",
        ),
        (
            "server.directories.import",
            own.import_dir,
            None,
            "Where queries may read: `import_dir`.",
        ),
        (
            "minigds.directories.export",
            own.export_dir,
            None,
            "Where queries may write: `export_dir`.",
        ),
    ):
        text = None if value is None else str(value)
        yield {
            "name": name,
            "value": text,
            "isDynamic": False,
            "defaultValue": default,
            "description": description,
            "startupValue": text,
            "isExplicitlySet": text != default,
            "isDeprecated": False,
        }


@procedure(
    "dbms.listConfig",
    'searchString: String = ""',
    "name: String, description: String, value: String, dynamic: Boolean, defaultValue: String, "
    "startupValue: String, explicitlySet: Boolean, validValues: String",
)
def list_config(context: Context, part: str | None) -> Iterator[Row]:
    """The settings whose names hold the text, in any case."""
    for row in sorted(_settings(context, ""), key=lambda row: row["name"]):
        if (part or "").lower() in row["name"]:
            yield {**row, "dynamic": False, "explicitlySet": row["isExplicitlySet"]}


_VALUE_FORMS = {
    r".*\.(enabled|default_to_read_only)": ("true|false", "true or false"),
    r".*\.timeout": (r"(\d+ ?(ns|μs|ms|s|m|h|d)?)+", "a duration such as 30s"),
    r".*\.memory\..*": (r"\d+(\.\d+)? ?([kmgt]i?)?b?", "a size such as 2GiB"),
    r".*\.default_language": ("CYPHER_2?5", "CYPHER_5 or CYPHER_25"),
    r".*\.directories\..*": (".+", "a path"),
}


@procedure(
    "dbms.checkConfigValue", "setting: String, value: String", "valid: Boolean, message: String"
)
def check_config_value(context: Context, name: str | None, value: str | None) -> Iterator[Row]:
    """Whether a value has the form that a setting takes. Settings are fixed by `connect`."""
    known = ["server.bolt.enabled", *(row["name"] for row in _settings(context, ""))]
    checked = {
        k: form for k in known for names, form in _VALUE_FORMS.items() if re.fullmatch(names, k)
    }
    if name not in checked:
        raise UnsupportedError(f"minigds cannot check `{name}`. It checks {listing(checked)}.")
    pattern, wanted = checked[name]
    is_valid = re.fullmatch(pattern, (value or "").strip(), re.IGNORECASE) is not None
    yield {"valid": is_valid, "message": "requires restart" if is_valid else f"Give {wanted}."}
