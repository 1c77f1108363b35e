import dataclasses
import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import minigds
from minigds.errors import ExternalResourceError, TimedOutError, UnsupportedError
from minigds.io import download
from minigds.jobs import Job
from tests.io.test_load_csv import CLEAN, ROWS, zipped

FILES = {"/a%20b.csv": CLEAN, "/x.gz": gzip.compress(CLEAN), "/x.zip": zipped({"x.csv": CLEAN})}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, target = self.path.partition("?to=")
        if path == "/silent":
            self.server.stopping.wait()
        elif path == "/drip":
            self.answer(200, b"", length=10**6)
            while not self.server.stopping.wait(0.01):
                self.wfile.write(b"a")
        elif path == "/moved":
            self.answer(302, b"", Location=target)
        elif path == "/cut":
            self.answer(200, CLEAN, length=1000)
        elif path == "/echo":
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            seen = {"method": self.command, "login": self.headers["Authorization"], "body": body}
            self.answer(200, json.dumps(seen).encode())
        else:
            self.answer(200 if path in FILES else 404, FILES.get(path, b""))

    def do_POST(self):
        self.do_GET()

    def answer(self, status, body, length=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": length or len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.stopping, server.handle_error = threading.Event(), lambda *arguments: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.stopping.set()
        server.shutdown()


def load(db, url):
    query = "LOAD CSV WITH HEADERS FROM $url AS row RETURN row.source, row.target"
    return db.run(query, url=url).values()


@pytest.mark.parametrize("path", ["/a b.csv", "/a%20b.csv", "/x.gz", "/x.zip", "/moved?to=/x.gz"])
def test_loads(db, site, path):
    assert load(db, site + path) == ROWS


@pytest.mark.parametrize(
    ("path", "message"),
    [("/absent", "404"), ("/cut", "ended 978 bytes early"), ("/silent", "timed out after 0.5")],
)
def test_failures(db, site, monkeypatch, path, message):
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.5 if path == "/silent" else 30)
    with pytest.raises(ExternalResourceError, match=message):
        load(db, site + path)


@pytest.mark.parametrize("path", ["/silent", "/drip"])
def test_the_statements_time_out_holds(site, path):
    with pytest.raises(TimedOutError):
        load(minigds.connect(timeout=0.2), site + path)


def test_only_http_is_spoken(db, site, tmp_path):
    (tmp_path / "x.csv").write_bytes(CLEAN)
    ftp = site.replace("http", "ftp") + "/x.gz"
    for target in ((tmp_path / "x.csv").as_uri(), ftp):
        with pytest.raises(ExternalResourceError, match=r"not allowed|unknown url type"):
            load(db, f"{site}/moved?to={target}")
    with pytest.raises(UnsupportedError, match="`ftp:`"):
        load(db, ftp)


def test_settings_may_refuse_urls(db, site):
    db.shared.settings = dataclasses.replace(db.shared.settings, url_refusal="Not here.")
    with pytest.raises(ExternalResourceError, match="Not here"):
        load(db, f"{site}/x.gz")


def test_a_login_goes_only_to_the_url_that_was_named(db, site):
    def seen(url, headers=None, body=None):
        query = "CALL apoc.load.jsonParams($url, $headers, $body)"
        return db.run(query, url=url, headers=headers, body=body).single()[0]

    private = site.replace("//", "//ann:secret@")
    assert seen(f"{private}/echo")["login"] == "Basic YW5uOnNlY3JldA=="
    assert seen(f"{private}/moved?to=/echo")["login"] is None
    posted = seen(f"{site}/echo", {"method": "POST", "Authorization": "Bearer t"}, "{}")
    assert posted == {"method": "POST", "login": "Bearer t", "body": "{}"}
    with pytest.raises(ExternalResourceError) as raised:
        seen(f"{private}/absent")
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    "url",
    [
        "SITE/absent?token=SECRET",
        "SITE/absent#SECRET",
        "SITE/moved?to=gopher://ann:SECRET@127.0.0.1/x?key=SECRET",
        "SITE/moved?to=/x.gz&SECRET",
        "SITE/echo?SECRET",
        "SITE/x.zip!absent.csv?SECRET",
        " SITE/absent?SECRET",
        "http://ann:SECRET/1@PLACE/absent",
        "http://ann:SECRET@PLACE/absent?a=SECRET",
    ],
)
def test_messages_keep_no_secret_of_a_url(db, site, url):
    url = url.replace("SITE", site).replace("PLACE", site.removeprefix("http://"))
    with pytest.raises(ExternalResourceError) as raised:
        load(db, url)
    assert "SECRET" not in str(raised.value)
    assert "127.0.0.1" in str(raised.value)


def test_progress_keeps_no_secret_of_a_url(db, site):
    tasks, url = [], site.replace("//", "//ann:SECRET@") + "/moved?to=/x.gz"
    job = Job(on_progress=lambda job: tasks.append(job.task))
    db.execute("LOAD CSV FROM $url AS row RETURN row", {"url": url}, job=job)
    assert set(filter(None, tasks)) == {f"Loading {site}/moved"}
