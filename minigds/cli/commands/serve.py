"""`minigds serve`."""

from __future__ import annotations

import dataclasses
import signal
import threading
from pathlib import Path
from typing import Any

import click

from minigds.cli.options import EXISTING_FILE, FILE, Connect, database_options


@click.command()
@click.argument("file", type=FILE, required=False)
@click.option("--host", default="127.0.0.1", help="The address to listen on. Default: 127.0.0.1.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=7687, help="Default: 7687. 0 takes a free one."
)
@click.option(
    "--password",
    envvar="MINIGDS_PASSWORD",
    help="For the user neo4j. Default: MINIGDS_PASSWORD, or else one is made and printed.",
)
@click.option(
    "--import-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder in which queries may read files. Without it they read none.",
)
@click.option("--tls-cert", type=EXISTING_FILE, help="A PEM certificate, which turns TLS on.")
@click.option("--tls-key", type=EXISTING_FILE, help="Its private key.")
@click.option("--allow-unencrypted", is_flag=True, help="Listen beyond loopback without TLS.")
@click.option("--allow-urls", is_flag=True, help="Let queries fetch URLs, though beyond loopback.")
@database_options("export_dir", "memory_limit", "timeout", "plugins", "read_only")
def command(file: Path | None, import_dir: Path | None, connect: Connect, **options: Any) -> None:
    """Serve FILE, or a database in memory, to Neo4j's drivers and the GDS client."""
    from minigds.bolt.server import serve

    database = connect(file)
    settings = dataclasses.replace(
        database.shared.settings,
        import_dir=import_dir and import_dir.resolve(),
        import_dir_advice="Start the server with `--import-dir DIR`.",
    )
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    with serve(database, settings=settings, **options) as server:
        user, password = server.auth
        click.echo(f"Serving {file or 'a database in memory'} at {server.uri}")
        click.echo(f"User: {user}" + ("" if options["password"] else f"\nPassword: {password}"))
        database.run("RETURN 1")  # loads the parser and the procedures before a client must wait
        while not stopping.wait(0.5):  # a wait without an end would ignore Ctrl-C on Windows
            pass
