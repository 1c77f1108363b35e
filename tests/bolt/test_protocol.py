"""Versions, interruptions, and clients that break the protocol or its limits."""

import random
import socket
import time

import pytest

import minigds
from minigds.bolt import server as server_module
from minigds.bolt import wire
from minigds.bolt.packstream import Structure, pack_structure, unpack_message
from tests.bolt.raw import (
    BEGIN,
    FAILURE,
    HELLO,
    IGNORED,
    LOGON,
    PULL,
    RESET,
    RUN,
    SUCCESS,
    RawClient,
)
from tests.seeds import seeds

ENDLESS = "CREATE () WITH * UNWIND range(1, 999999) AS a UNWIND range(1, a) AS b RETURN sum(b)"


@pytest.mark.parametrize(
    ("offer", "agreed"),
    [((0, 8, 8, 5), (0, 0, 4, 5)), ((0, 0, 2, 5), (0, 0, 2, 5)), ((0, 2, 4, 4), (0, 0, 0, 0))],
)
def test_the_newest_common_version_is_chosen(server, offer, agreed):
    assert RawClient(server, offer).version == agreed


def test_bolt_5_0_logs_on_with_hello(server):
    client = RawClient(server, (0, 0, 0, 5))
    assert client.ask(HELLO, client.token).tag == SUCCESS
    assert client.ask(RUN, "RETURN 1 AS one", {}, {}).fields[0]["fields"] == ["one"]


@pytest.mark.parametrize(
    "token", [None, {"scheme": "none"}, {"credentials": "wrong"}, {"principal": "x"}]
)
def test_nothing_runs_before_log_on(server, db, token):
    client = RawClient(server)
    client.send(HELLO, {})
    if token:
        client.send(LOGON, client.token | token)
    client.send(RUN, "CREATE ()", {}, {})
    assert [reply.tag for reply in iter(client.receive, None)] == [SUCCESS, FAILURE]
    assert db.run("MATCH (n) RETURN n").values() == []


def test_reset_cancels_a_running_query(server, db):
    client = RawClient(server).log_on()
    client.send(RUN, ENDLESS, {}, {})
    client.send(PULL, {"n": -1})
    client.send(RESET)
    failure, ignored, success = (client.receive() for _ in range(3))
    assert failure.fields[0]["code"] == "Neo.ClientError.Transaction.Terminated"
    assert (ignored.tag, success.tag) == (IGNORED, SUCCESS)
    assert db.run("MATCH (n) RETURN n").values() == []


@pytest.mark.parametrize("query", ["CREATE ()", ENDLESS])
def test_a_dropped_connection_rolls_back(server, db, query):
    client = RawClient(server).log_on()
    client.ask(BEGIN, {})
    client.ask(RUN, "CREATE ()", {}, {})
    client.send(RUN, query, {}, {})
    client.close()
    assert db.run("CREATE (:Later) WITH * MATCH (n) RETURN labels(n)").value() == [["Later"]]


def test_messages_past_a_limit_end_only_their_own_connection(server, driver, monkeypatch):
    monkeypatch.setattr(wire, "MAX_MESSAGE", 100_000)
    deep = b"\xb3\x10\x80\xa1\x81k" + b"\x91" * 5000 + b"\x01\xa0"
    for client, message, reason in [
        (RawClient(server), pack_structure(HELLO, {"k": "x" * 9000}), "over 8,192 bytes"),
        (RawClient(server).log_on(), pack_structure(RUN, "x" * 100_001, {}, {}), "over 100,000"),
        (RawClient(server).log_on(), deep, "nests over 128"),
        (RawClient(server).log_on(), b"\xb1\x11\xda\xff\xff\xff\xff", "cut short"),
    ]:
        client.socket.sendall(wire.framed(message))
        assert reason in client.receive().fields[0]["message"]
        assert client.receive() is None
    driver.verify_connectivity()


def test_silent_strangers_are_dropped_and_crowd_nobody_out(server, driver, monkeypatch):
    monkeypatch.setattr(server_module, "MAX_BEFORE_LOGON", 4)
    crowd = [socket.create_connection((server.host, server.port), timeout=20) for _ in range(10)]
    driver.verify_connectivity()
    assert crowd[0].recv(1) == b""
    monkeypatch.setattr(wire, "LOGON_SECONDS", 0.1)
    with socket.create_connection((server.host, server.port), timeout=20) as silent:
        assert silent.recv(1) == b""
    time.sleep(0.1)
    driver.verify_connectivity()
    for connection in crowd:
        connection.close()


def damaged(rng):
    zoned, point = Structure(0x69, [1, 2, "Europe/Oslo"]), Structure(0x58, [4326, 1.0, 2.0])
    times = [
        Structure(ord(tag), [2**40] * n)
        for tag, n in zip("DTtdIE", (1, 2, 1, 2, 3, 4), strict=True)
    ]
    values = {"v": [1, -300, 2.5, "é" * 20, b"12", None, {"k": zoned}, point, rng.choice(times)]}
    requests = [
        (RUN, "RETURN $v", values, {"db": "neo4j"}),
        (PULL, {"n": 1}),
        (BEGIN, {"tx_timeout": 9}),
    ]
    data = bytearray(pack_structure(*rng.choice(requests)))
    for _ in range(rng.randrange(4)):
        place = rng.randrange(len(data))
        data[place : place + rng.randrange(3)] = rng.randbytes(rng.randrange(1, 3))
    return bytes(data)


@pytest.mark.parametrize("seed", seeds(2))
def test_damaged_messages_end_in_our_errors(server, seed):
    rng, decoded = random.Random(seed), 0
    for _ in range(10_000):
        try:
            decoded += bool(unpack_message(damaged(rng)))
        except minigds.Error as error:
            assert error.code.startswith("Neo.ClientError")
    assert 0 < decoded < 10_000
    for _ in range(100):
        client = RawClient(server).log_on()
        client.socket.sendall(wire.framed(damaged(rng)))
        reply = client.receive()
        assert reply is None or "DatabaseError" not in reply.fields[0].get("code", "")
        client.close()
