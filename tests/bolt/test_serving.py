"""`minigds serve`, its safe defaults, and the pytest fixtures."""

import contextlib
import os
import re
import subprocess
import sys

import neo4j
import pytest
import trustme

import minigds
from minigds.errors import ArgumentError


@contextlib.contextmanager
def serving(folder, *arguments, password=None):
    environment = {**os.environ, "MINIGDS_PASSWORD": password or ""}
    command = [sys.executable, "-m", "minigds", "serve", "--port", "0", *arguments]
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            banner = "".join(process.stdout.readline() for _ in range(2 if password else 3))
            auth = ("neo4j", password or re.search("Password: (.+)", banner)[1])
            with neo4j.GraphDatabase.driver(
                re.search(r"bolt://127\.0\.0\.1:\d+", banner)[0], auth=auth
            ) as driver:
                yield process, driver
        finally:
            process.terminate()


def test_by_default_a_password_is_made_and_no_file_is_read(tmp_path):
    (tmp_path / "a.csv").write_text("1\n")
    with serving(tmp_path, "graph.db") as (process, driver):
        with pytest.raises(neo4j.exceptions.ClientError, match="--import-dir"):
            driver.execute_query("LOAD CSV FROM 'file:///a.csv' AS row RETURN row")
        driver.execute_query("CREATE (:Kept)")
        driver.session().begin_transaction().run("CREATE (:Open)")
        process.terminate()
        assert process.wait(20) == 0
    assert not (tmp_path / "graph.db-wal").exists()
    with minigds.connect(tmp_path / "graph.db") as db:
        assert db.run("MATCH (n) RETURN labels(n)").value() == [["Kept"]]


def test_flags_allow_a_folder_and_forbid_writes(tmp_path):
    (tmp_path / "a.csv").write_text("1\n")
    minigds.connect(tmp_path / "graph.db").close()
    arguments = ("graph.db", "--import-dir", ".", "--read-only")
    with serving(tmp_path, *arguments, password="secret") as (process, driver):
        assert driver.execute_query("LOAD CSV FROM 'file:///a.csv' AS r RETURN r").records[0][
            0
        ] == ["1"]
        with pytest.raises(neo4j.exceptions.ClientError, match="read-only"):
            driver.execute_query("CREATE ()")
        process.terminate()
        assert process.stdout.read() == ""  # a password that was given is never printed


def test_beyond_loopback_it_needs_tls_and_fetches_no_url(db, monkeypatch):
    # Loopback is passed off as a public address, so that the test opens no real one.
    monkeypatch.setattr("ipaddress.IPv4Address.is_loopback", False)
    with pytest.raises(ArgumentError, match="--tls-cert and --tls-key, or --allow-unencrypted"):
        minigds.serve(db)
    with (
        minigds.serve(db, allow_unencrypted=True) as server,
        neo4j.GraphDatabase.driver(server.uri, auth=server.auth) as driver,
        pytest.raises(neo4j.exceptions.ClientError, match="--allow-urls"),
    ):
        url = f"http://127.0.0.1:{server.port}/a.csv"
        driver.execute_query("LOAD CSV FROM $url AS row RETURN row", url=url)


def test_tls(db, tmp_path):
    authority, both = trustme.CA(), tmp_path / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(both)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with minigds.serve(db, tls_cert=both, tls_key=both) as server:
        plain, trusted = (
            server.uri.replace("+s", ""),
            neo4j.TrustCustomCAs(str(tmp_path / "ca.pem")),
        )
        with neo4j.GraphDatabase.driver(
            plain, auth=server.auth, encrypted=True, trusted_certificates=trusted
        ) as driver:
            slow = "UNWIND range(1, 5000) AS a UNWIND range(1, a) AS b RETURN count(b)"
            assert driver.execute_query(slow).records[0][0] == 5000 * 5001 // 2
        with (
            neo4j.GraphDatabase.driver(plain, auth=server.auth) as driver,
            pytest.raises(neo4j.exceptions.ServiceUnavailable),
        ):
            driver.verify_connectivity()


def test_a_port_in_use_is_named(server, db):
    with pytest.raises(ArgumentError, match="--port"):
        minigds.serve(db, port=server.port)


def test_the_pytest_plugin_imports_nothing_heavy():
    code = (
        "import sys, minigds.pytest_plugin; print({'numpy', 'pyarrow', 'lark'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("named", [False, True])
def test_only_a_folder_that_was_named_is_served(tmp_path, monkeypatch, named):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.json").write_text('{"a": 1}')
    reads = [
        "LOAD CSV FROM 'file:///own.json' AS row RETURN row",
        "CALL apoc.load.json('own.json')",
    ]
    with (
        minigds.connect(import_dir="." if named else None) as db,
        minigds.serve(db) as server,
        neo4j.GraphDatabase.driver(server.uri, auth=server.auth) as driver,
    ):
        for query in reads:
            assert len(db.run(query)) == 1
            if named:
                assert len(driver.execute_query(query).records) == 1
            else:
                with pytest.raises(neo4j.exceptions.ClientError, match="`import_dir`"):
                    driver.execute_query(query)
