"""The blog's queries, on its own file and on the made-up network, through every way in."""

import csv
import json
import shutil
from importlib import resources
from pathlib import Path

import networkx as nx
import pytest

import minigds

BLOG = resources.files("minigds.blog")
REPLAY = (BLOG / "replay.cypher").read_text("utf-8")
DATA_FILE = "flight_network_spicejet.csv"


def read_rows(path):
    return list(csv.reader(path.read_text("utf-8").splitlines()))[1:]


def printed_table(name):
    return [[city, int(number)] for city, number in read_rows(BLOG / name)]


def read_tables(screen):
    """The rows of each table on a screen, except those whose cells hold maps."""
    tables = []
    for grid in screen.split("┌")[1:]:
        lines = [line for line in grid.splitlines() if line.startswith("│")]
        header, *body = [[cell.strip() for cell in line.split("│")[1:-1]] for line in lines]
        if "{" not in "".join(lines):
            tables.append([dict(zip(header, map(json.loads, row), strict=True)) for row in body])
    return tables


@pytest.fixture(params=["api", "run", "piped shell", "terminal", "demo"])
def replay(request, minigds_cli):
    """Gives the results after the projection's, and leaves the database in `g.db`."""

    def through(data):
        shutil.copy(data, DATA_FILE)
        match request.param:
            case "api":
                with minigds.connect("g.db") as db:
                    return [result.data() for result in db.run_script(REPLAY)[2:]]
            case "run":
                done = minigds_cli("run", BLOG / "replay.cypher", "--db", "g.db", "--format=json")
                return json.loads(done.stdout)[1:]
            case "piped shell":
                return read_tables(minigds_cli("g.db", input=REPLAY).stdout)
            case "demo":
                return read_tables(minigds_cli("demo", "--db", "g.db", "--csv", data).stdout)
        shell = request.getfixturevalue("terminal")("g.db", rows=400)
        shell.paste(REPLAY)
        shell.type("\n")
        return read_tables(shell.wait_for_prompt("localClusteringCoefficient │"))

    return through


def pairs(table):
    return [list(row.values()) for row in table]


def check_against_networkx(results, data):
    [wcc], [scc], _, [louvain], communities, triangles, clustering = results
    graph = nx.Graph(row[:2] for row in read_rows(data))
    assert nx.is_connected(graph)
    assert wcc == scc == {"nodePropertiesWritten": len(graph), "componentCount": 1}
    assert dict(pairs(triangles)) == nx.triangles(graph)
    assert dict(pairs(clustering)) == pytest.approx(nx.clustering(graph))
    groups = nx.utils.groups(dict(pairs(communities))).values()
    assert louvain["communityCount"] == len(groups)
    assert louvain["modularity"] == pytest.approx(nx.community.modularity(graph, groups))
    with minigds.connect("g.db") as reopened:
        stored = reopened.run("MATCH (c:city) RETURN c.name, c.community").values()
    assert dict(stored) == dict(pairs(communities))
    return graph, groups


def test_the_blogs_own_file_gives_its_tables(replay, shared):
    data = shared / "blog" / DATA_FILE
    results = replay(data)
    check_against_networkx(results, data)
    _, _, labels, [louvain], communities, triangles, _ = results
    assert len(labels) == 49
    assert len({row["Community"] for row in labels}) == 1
    assert louvain["modularities"] == pytest.approx([0.18529300567107754, 0.20051984877126655])
    assert pairs(communities) == printed_table("louvain.csv")
    assert pairs(triangles) == printed_table("triangles.csv")


def test_the_blogs_load_projection_and_wcc(shared):
    flights = read_rows(shared / "blog" / DATA_FILE)
    cities = list(dict.fromkeys([row[0] for row in flights] + [row[1] for row in flights]))
    with minigds.connect(import_dir=shared / "blog") as db:
        load, project, _ = db.run_script(REPLAY[: REPLAY.index("CALL gds.scc")])
        counters = load.consume().counters
        assert (counters.nodes_created, counters.relationships_created) == (49, 230)
        assert project.values("nodeCount", "relationshipCount") == [[49, 460]]
        assert db.run("MATCH (c) RETURN c.name ORDER BY id(c)").value() == cities
        summary = db.run("MATCH (c) RETURN c.community, count(*) - count(c.lat)")
        assert summary.values() == [[0, 11]]


def test_the_made_up_network_gives_networkxs_answers(replay):
    data = BLOG / "made_up_flights.csv"
    graph, groups = check_against_networkx(replay(data), data)
    assert len(groups) == 4
    assert sorted(map(sorted, groups)) == sorted(
        map(sorted, nx.community.louvain_communities(graph, seed=1))
    )


def test_the_demo_is_light_and_leaves_nothing(process, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    output, imports = process("demo", python=["-X", "importtime"]).communicate()
    assert "made up" in output
    assert output.index("CALL gds.triangleCount.stream") < output.index("triangleCount │")
    assert output.endswith(
        "  minigds demo --db demo.db\n"
        "  minigds draw demo.db --color community --label name -o demo.html\n"
    )
    imported = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "numpy" in imported
    assert not imported & {"numba", "pandas", "scipy", "prompt_toolkit"}
    assert not list(tmp_path.iterdir())


def test_the_demo_never_touches_existing_data(minigds_cli):
    with minigds.connect("mine.db") as db:
        db.run("CREATE (:city {name: 'Mine'})")
    before = Path("mine.db").read_bytes()
    done = minigds_cli("demo", "--db", "mine.db")
    assert done.exit_code == 1
    assert "already exists" in done.stderr
    assert Path("mine.db").read_bytes() == before


def test_a_demo_that_fails_leaves_no_database(minigds_cli, tmp_path):
    Path("bad.csv").write_text("a,b\n1,2\n")
    done = minigds_cli("demo", "--db", "new.db", "--csv", "bad.csv")
    assert done.exit_code == 1
    assert "origin,destination,distance" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["bad.csv"]


def test_the_demo_takes_any_file_name(minigds_cli):
    shutil.copy(BLOG / "made_up_flights.csv", name := "it's 100%20 #1; é.csv")
    assert minigds_cli("demo", "--csv", name).exit_code == 0
