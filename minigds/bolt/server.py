"""Listening for clients, each on a thread of its own."""

from __future__ import annotations

import contextlib
import dataclasses
import ipaddress
import itertools
import os
import secrets
import selectors
import socket
import ssl
import threading
import time
from typing import Self

from minigds.bolt.session import USER, Service, Session
from minigds.bolt.wire import Wire
from minigds.database import Database
from minigds.errors import ArgumentError
from minigds.jobs import Settings

MAX_CONNECTIONS = 512
MAX_BEFORE_LOGON = 128
_CLOSING_SECONDS = 10.0


def serve(
    database: Database,
    *,
    host: str = "127.0.0.1",
    port: int = 0,
    password: str | None = None,
    tls_cert: str | os.PathLike[str] | None = None,
    tls_key: str | os.PathLike[str] | None = None,
    allow_unencrypted: bool = False,
    allow_urls: bool = False,
    settings: Settings | None = None,
) -> Server:
    """Serve a database over Bolt, in the background, until the server is closed.

    By default it takes a free port, and makes a password up: see `uri` and `auth`. Beyond
    loopback it needs TLS or `allow_unencrypted`, and fetches URLs only with `allow_urls`.
    Clients read files only if `connect` was given an `import_dir`.
    """
    if password == "":
        raise ArgumentError("The password is empty. Give one, or leave it out to have one made.")
    tls = _tls_context(tls_cert, tls_key)
    if settings is None:
        settings = database.shared.settings
        if not database.shared.import_dir_named:  # the working directory may hold anything
            advice = "To let a server's clients read files, pass `import_dir` to connect()."
            settings = dataclasses.replace(settings, import_dir=None, import_dir_advice=advice)
    try:
        found = socket.getaddrinfo(
            host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE
        )
        family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        if not ipaddress.ip_address(address[0]).is_loopback:
            if tls is None and not allow_unencrypted:
                raise ArgumentError(
                    f"Listening on {host} would send the password and the data over the network in "
                    "clear. Give --tls-cert and --tls-key, or --allow-unencrypted."
                )
            if not allow_urls:
                refusal = "this server listens beyond loopback. Start it with --allow-urls."
                settings = dataclasses.replace(settings, url_refusal=refusal)
        listener = socket.create_server(address, family=family, backlog=MAX_BEFORE_LOGON)
    except (OSError, OverflowError, UnicodeError) as error:
        raise ArgumentError(
            f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port."
        ) from None
    return Server(listener, tls, Service(database, settings, password or secrets.token_urlsafe(18)))


def _tls_context(
    certificate: str | os.PathLike[str] | None, key: str | os.PathLike[str] | None
) -> ssl.SSLContext | None:
    if certificate is None and key is None:
        return None
    if certificate is None or key is None:
        raise ArgumentError("TLS needs both --tls-cert and --tls-key.")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")  # never prompts
    except OSError as error:
        raise ArgumentError(
            f"Cannot use --tls-cert and --tls-key: {error}. "
            "Give a PEM certificate and its unencrypted key."
        ) from None
    return context


class Server:
    """`uri` and `auth` are what a driver needs. Closing it leaves the database open."""

    def __init__(
        self, listener: socket.socket, tls: ssl.SSLContext | None, service: Service
    ) -> None:
        self.host, self.port = listener.getsockname()[:2]
        self.database = service.database
        self.auth = (USER, service.password)
        self._listener = listener
        self._tls = tls
        self._service = service
        self._clients: dict[Wire, threading.Thread] = {}  # oldest first
        self._waker, self._woken = socket.socketpair()
        self._acceptor = threading.Thread(target=self._accept, name="minigds-bolt", daemon=True)
        self._acceptor.start()

    @property
    def uri(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'bolt+s' if self._tls else 'bolt'}://{host}:{self.port}"

    def _accept(self) -> None:
        self._listener.setblocking(False)
        with self._listener, self._woken, selectors.DefaultSelector() as selector:
            for source in (self._listener, self._woken):
                selector.register(source, selectors.EVENT_READ)
            for number in itertools.count():
                if any(key.fileobj is self._woken for key, _ in selector.select()):
                    return
                try:
                    self._admit(self._listener.accept()[0], f"bolt-{number}")
                except (OSError, RuntimeError):  # client gone, or out of descriptors or threads
                    time.sleep(0.01)

    def _admit(self, connection: socket.socket, name: str) -> None:
        """Start a client's thread. Past `MAX_BEFORE_LOGON`, drop the oldest anonymous client."""
        anonymous = [wire for wire in list(self._clients) if not wire.trusted]
        for wire in anonymous[: max(len(anonymous) - MAX_BEFORE_LOGON + 1, 0)]:
            _disconnect(wire)
        if len(self._clients) - len(anonymous) >= MAX_CONNECTIONS:
            connection.close()
            return
        connection.setblocking(True)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if self._tls is not None:
            connection = self._tls.wrap_socket(
                connection, server_side=True, do_handshake_on_connect=False
            )
        wire = Wire(connection)
        thread = threading.Thread(
            target=self._serve_client, args=(wire, name), name=name, daemon=True
        )
        self._clients[wire] = thread
        try:
            thread.start()
        except RuntimeError:
            del self._clients[wire]
            connection.close()
            raise

    def _serve_client(self, wire: Wire, name: str) -> None:
        try:
            with wire.socket:
                Session(wire, self._service, name).run()
        finally:
            del self._clients[wire]

    def close(self) -> None:
        """Stop listening, cancel what is running and roll back what is open."""
        self._waker.close()
        self._acceptor.join()
        clients, deadline = dict(self._clients), time.monotonic() + _CLOSING_SECONDS
        for wire in clients:
            _disconnect(wire)
        for thread in clients.values():
            thread.join(max(deadline - time.monotonic(), 0))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _disconnect(wire: Wire) -> None:
    with contextlib.suppress(OSError):
        # SSLSocket's own shutdown would drop the encryption under the thread that is using it.
        socket.socket.shutdown(wire.socket, socket.SHUT_RDWR)
