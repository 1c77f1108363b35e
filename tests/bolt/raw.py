"""A bare Bolt client, for what no driver would send."""

import socket

from minigds.bolt.packstream import pack_structure, unpack_message
from minigds.bolt.wire import framed

HELLO, RESET, RUN, BEGIN, PULL, LOGON = 0x01, 0x0F, 0x10, 0x11, 0x3F, 0x6A
SUCCESS, RECORD, IGNORED, FAILURE = 0x70, 0x71, 0x7E, 0x7F


class RawClient:
    def __init__(self, server, offer=(0, 0, 4, 5)):
        self.socket = socket.create_connection((server.host, server.port), timeout=20)
        self.socket.sendall(b"\x60\x60\xb0\x17" + bytes(offer) + bytes(12))
        self.file = self.socket.makefile("rb")
        self.version = tuple(self.file.read(4))
        self.token = {"scheme": "basic", "principal": server.auth[0], "credentials": server.auth[1]}

    def send(self, tag, *fields):
        self.socket.sendall(framed(pack_structure(tag, *fields)))

    def receive(self):
        """The next message, or None once the server has hung up."""
        data = b""
        try:
            while size := int.from_bytes(self.file.read(2)):
                data += self.file.read(size)
        except ConnectionError:
            return None
        return unpack_message(data) if data else None

    def ask(self, tag, *fields):
        self.send(tag, *fields)
        return self.receive()

    def log_on(self):
        assert self.ask(HELLO, {}).tag == self.ask(LOGON, self.token).tag == SUCCESS
        return self

    def close(self):
        self.file.close()
        self.socket.close()
