"""A client's socket: the handshake, and messages in chunks, within limits."""

from __future__ import annotations

import contextlib
import socket
import ssl
import time
from collections import deque

from minigds.bolt.packstream import ProtocolError

MAX_MESSAGE = 128 << 20
MAX_MESSAGE_BEFORE_LOGON = 8 << 10
LOGON_SECONDS = 10.0

_MAGIC = b"\x60\x60\xb0\x17"
_NEWEST_MINOR = 4
_CHUNK = 0xFFFF
_LONGEST_SOCKET_WAIT = 3600.0  # a time-out of centuries would overflow
_INTERRUPTIONS = (b"\xb0\x0f", b"\xb0\x02")  # RESET and GOODBYE
_MESSAGE_OVERHEAD = 64  # counted for each one held, so that tiny ones cannot pile up


class ClientGoneError(ConnectionError):
    """A reply could not be sent. Unlike an OSError inside a query, this ends the conversation."""


def framed(message: bytes) -> bytes:
    if len(message) <= _CHUNK:
        return len(message).to_bytes(2) + message + b"\0\0"
    chunks = (message[start : start + _CHUNK] for start in range(0, len(message), _CHUNK))
    return b"".join(len(chunk).to_bytes(2) + chunk for chunk in chunks) + b"\0\0"


class Wire:
    """Its methods raise OSError once the client is gone, or is too slow to log on."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._received = bytearray()
        self._partial = bytearray()
        self._messages: deque[bytes] = deque()
        self._held = 0
        self._replies: list[bytes] = []
        self._deadline: float | None = None
        self.require_logon()

    def require_logon(self) -> None:
        self._deadline, self._limit = time.monotonic() + LOGON_SECONDS, MAX_MESSAGE_BEFORE_LOGON

    def trust(self) -> None:
        self._deadline, self._limit = None, MAX_MESSAGE
        self.socket.settimeout(None)

    @property
    def trusted(self) -> bool:
        return self._deadline is None

    def handshake(self) -> int:
        """Agree on Bolt 5, and give the minor version."""
        if isinstance(self.socket, ssl.SSLSocket):
            self.socket.settimeout(LOGON_SECONDS)
            self.socket.do_handshake()
        while len(self._received) < 20:
            self._receive()
        offer, self._received = self._received[:20], self._received[20:]
        if offer[:4] != _MAGIC:
            raise ConnectionError("not a Bolt client")
        for _, older, minor, major in (offer[at : at + 4] for at in range(4, 20, 4)):
            if major == 5 and minor - older <= _NEWEST_MINOR:
                self.socket.sendall(bytes((0, 0, min(minor, _NEWEST_MINOR), 5)))
                return min(minor, _NEWEST_MINOR)
        self.socket.sendall(bytes(4))
        raise ConnectionError("no version in common")

    def _receive(self) -> None:
        if self._deadline is not None:
            if (left := self._deadline - time.monotonic()) <= 0:
                raise TimeoutError
            self.socket.settimeout(left)
        if not (data := self.socket.recv(1 << 16)):
            raise ConnectionError("the client closed the connection")
        self._received += data

    def _cut_message(self) -> bool:
        """Take chunks from what was received, up to the end of one message if that is there."""
        received = self._received
        while len(received) >= 2:
            size = received[0] << 8 | received[1]
            if len(self._partial) + size > self._limit:
                raise ProtocolError(f"A message is over {self._limit:,} bytes. Send it in parts.")
            if len(received) < 2 + size:
                break
            self._partial += received[2 : 2 + size]
            del received[: 2 + size]
            if size == 0 and self._partial:  # an empty chunk alone is a keep-alive
                self._messages.append(bytes(self._partial))
                self._held += len(self._partial) + _MESSAGE_OVERHEAD
                self._partial.clear()
                return True
        return False

    def next_message(self) -> bytes:
        """Replies are sent only when no request is waiting, so pipelined ones share a packet."""
        while not self._messages and not self._cut_message():
            self.flush()
            self._receive()
        self._held -= len(self._messages[0]) + _MESSAGE_OVERHEAD
        return self._messages.popleft()

    def silent_until(self, deadline: float) -> bool:
        """Wait for a whole message until the deadline. True if none came."""
        while not self._messages and not self._cut_message():
            self.flush()
            if (left := deadline - time.monotonic()) <= 0:
                return True
            self.socket.settimeout(min(left, _LONGEST_SOCKET_WAIT))
            try:
                with contextlib.suppress(TimeoutError):
                    self._receive()
            finally:
                self.socket.settimeout(None)
        return False

    def interrupted(self) -> bool:
        """Without waiting: whether the client has since sent RESET, or has gone."""
        self.socket.setblocking(False)
        try:
            with contextlib.suppress(BlockingIOError, ssl.SSLWantReadError):
                while self._held < self._limit:
                    if not self._cut_message():
                        self._receive()
        except (OSError, ProtocolError):
            return True
        finally:
            with contextlib.suppress(OSError):
                self.socket.setblocking(True)
        return any(message in self._messages for message in _INTERRUPTIONS)

    def send(self, framed_messages: bytes) -> None:
        self._replies.append(framed_messages)
        if len(framed_messages) > _CHUNK or len(self._replies) > 64:
            self.flush()

    def flush(self) -> None:
        if self._replies:
            replies, self._replies = self._replies, []
            try:
                self.socket.sendall(b"".join(replies))
            except OSError as error:
                raise ClientGoneError from error
