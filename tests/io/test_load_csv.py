import gzip
import io
import zipfile

import pytest

import minigds
from minigds.errors import ExternalResourceError, LimitError
from minigds.jobs import Job

CLEAN = b"source,target\na,b\nc,d\n"
ROWS = [["a", "b"], ["c", "d"]]


@pytest.fixture
def load(db, tmp_path):
    def run(content, rest="RETURN row.source, row.target", headers="WITH HEADERS"):
        (tmp_path / "x.csv").write_bytes(content)
        return db.run(f"LOAD CSV {headers} FROM 'file:///x.csv' AS row {rest}").values()

    return run


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


SAVED = {
    "bom": b'\xef\xbb\xbf"source",target\na,b\nc,d\n',
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "cr": CLEAN.replace(b"\n", b"\r"),
    "blank lines": b"\n\r\n" + CLEAN.replace(b"\n", b"\n\n"),
    "no last line break": CLEAN.rstrip(),
    "quoted": b'"source","target"\n"a","b"\n"c","d"',
    "long rows": b"source,target\na,b,\nc,d,e,f\n",
    "gzip": gzip.compress(CLEAN),
    "zip": zipped({"data/": b"", "data/x.csv": CLEAN, "__MACOSX/data/._x.csv": b"?"}),
}


@pytest.mark.parametrize("way", SAVED)
def test_files_as_people_save_them(load, way):
    assert load(SAVED[way]) == ROWS


@pytest.mark.parametrize("copies", [1, 2000])
def test_fields(load, copies):
    lines = b'NA,null\n,""\nshort\n"x,\r\ny","say ""hi"""\n5" disk,"a\\"b\\\\c\\d"\n'
    expected = [
        ["NA", "null"],
        [None, ""],
        ["short", None],
        ["x,\r\ny", 'say "hi"'],
        ['5" disk', 'a"b\\c\\d'],
    ]
    assert load(b"source,target\n" + lines * copies) == expected * copies


def test_whole_rows(load):
    assert load(b"a,b\n1\n", "RETURN row") == [[{"a": "1", "b": None}]]
    rows = load(b"a\tb\n1\n", "FIELDTERMINATOR '\\t' RETURN row, linenumber()", headers="")
    assert rows == [[["a", "b"], 1], [["1"], 2]]
    assert load(b"") == load(b"source,target\n") == load(b"\n\n", "RETURN row", headers="") == []


def test_line_number_and_file(load, tmp_path):
    path = str((tmp_path / "x.csv").resolve())
    assert load(CLEAN, "RETURN linenumber(), file()") == [[2, path], [3, path]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Source,target\na,b\n", "`Source`, `target`. Did you mean `Source`"),
        (b"source, target\na, b\n", "Did you mean ` target`"),
        (b"source,taget\na,b\n", "Did you mean `taget`"),
        (b"source;target\na;b\n", "FIELDTERMINATOR ';'"),
        (b'"source";"target"\n"a";"b"\n', "FIELDTERMINATOR ';'"),
        (b"source\ttarget\na\tb\n", r"FIELDTERMINATOR '\\t'"),
        (b"Flights of May\n" + CLEAN, "`Flights of May`. It has none .* title"),
        (CLEAN + b'"e,f\ng,h\n', "line 4 opens a quote that is never closed"),
        (CLEAN + b'"e,f\n"g",h\n', "line 4 opens a quote that is not closed before another"),
        (CLEAN + b'e,"C:\\"\n', "line 4 .*\n.*before a quote escapes it"),
        (CLEAN + "é,f\n".encode("cp1252"), "line 4 is not UTF-8"),
        (CLEAN.decode().encode("utf-16"), "line 1 is not UTF-8"),
        (CLEAN.decode().encode("utf-16-le"), "line 1 is not UTF-8"),
        (gzip.compress(CLEAN)[:-6], "damaged"),
        (zipped({"x.csv": CLEAN})[:-6], "damaged"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "holds a.csv, b.csv"),
        (zipped({"xl/workbook.xml": b"", "other": b""}), "Excel workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause_and_load_nothing(db, load, content, message):
    with pytest.raises(ExternalResourceError, match=message):
        load(content, "CREATE ({source: row.source, target: row.target})")
    assert db.run("MATCH (n) RETURN count(n)").single()[0] == 0


def test_a_column_that_the_header_lacks_may_be_optional(load):
    rest = "RETURN row.name, row.nickname, row.phone2, row.names"
    assert load(b"name,phone1\na,1\n", rest) == [["a", None, None, None]]


def test_a_late_fault_loads_nothing_even_in_transactions_and_limit_stops_before_it(db, load):
    content = CLEAN + b"some source,some target\r\n" * 300_000 + b'"e,f\n'
    with pytest.raises(ExternalResourceError, match="line 300004 "):
        load(content, "CALL (row) { CREATE () } IN TRANSACTIONS")
    assert db.run("MATCH (n) RETURN count(n)").single()[0] == 0
    assert load(content, "RETURN row.source, row.target LIMIT 2") == ROWS


def test_progress(db, tmp_path):
    (tmp_path / "x.csv").write_bytes(b"some source,some target\n" * 200_000)
    seen = []
    job = Job(lambda job: seen.append(job.progress))
    db.execute("LOAD CSV FROM 'x.csv' AS row RETURN count(*)", {}, job=job)
    assert len(seen) > 3 and seen[:-1] == sorted(seen[:-1]) and seen[-2:] == [1, None]


@pytest.mark.parametrize(
    ("unit", "error", "query"),
    [
        (b"aa", ExternalResourceError, "LOAD CSV FROM 'x.gz' AS row RETURN row"),
        (b"a\n", LimitError, "LOAD CSV FROM 'x.gz' AS row CREATE ({a: row[0]})"),
        (b"  ", LimitError, "CALL apoc.load.json('x.gz')"),
    ],
)
def test_a_file_that_unpacks_to_gigabytes_is_refused(tmp_path, unit, error, query):
    (tmp_path / "x.gz").write_bytes(gzip.compress(unit * 2**19) * 4000)
    with minigds.connect(import_dir=tmp_path, memory_limit=10**8) as db, pytest.raises(error):
        db.run(query)


def test_names(db, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a é.csv").write_bytes(b"1\n")
    (tmp_path / "two.zip").write_bytes(zipped({"a.csv": b"0\n", "b.csv": b"1\n"}))
    names = ["in/a é.csv", "file:///in/a%20%C3%A9.csv", "file:in/../in/a é.csv", "/in/a é.csv"]
    names += [str(tmp_path / "in/a é.csv"), (tmp_path / "in/a é.csv").as_uri(), "two.zip!b.csv"]
    result = db.run("UNWIND $names AS name LOAD CSV FROM name AS r RETURN name, r[0]", names=names)
    assert result.values() == [[name, "1"] for name in names]


def test_nothing_outside_the_import_folder_is_read(tmp_path):
    (secret := tmp_path / "secret.csv").write_bytes(b"1\n")
    (folder := tmp_path / "import").mkdir()
    (folder / "link.csv").symlink_to(secret)
    (folder / "up").symlink_to(tmp_path)
    db = minigds.connect(import_dir=folder)
    names = ["../secret.csv", "file:///%2E%2E/secret.csv", "%2E%2E/secret.csv", "link.csv"]
    for name in [*names, "up/secret.csv", str(secret), secret.as_uri(), "../absent.csv", ""]:
        with pytest.raises(ExternalResourceError, match=r"import folder .*import_dir"):
            db.run("LOAD CSV FROM $name AS row RETURN row", name=name)
