import pytest
from click.testing import CliRunner

import minigds
from minigds.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command line in `tmp_path`, after writing files: `a_csv` is `a.csv`."""
    monkeypatch.chdir(tmp_path)

    def run(line, fails=False, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_bytes(text.encode())
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.output

    return run


@pytest.fixture
def rows(tmp_path):
    def query(text):
        with minigds.connect(tmp_path / "g.db") as db:
            return db.run(text).values()

    return query
