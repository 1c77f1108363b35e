"""What the command line and error messages say once a statement has committed some batches."""

import pytest

import minigds
from minigds.jobs import Job

ITERATE = (
    "CALL apoc.periodic.iterate('UNWIND {} AS x RETURN x', '{}', {{batchSize: 1, retries: 1}})"
)
DIVIDE = "CREATE ({v: 1 / x})"


def stored():
    with minigds.connect("g.db") as db:
        return db.run("MATCH (n) RETURN count(n)").single()[0]


@pytest.mark.parametrize("tail", ["", " YIELD total RETURN total", " YIELD total FINISH"])
@pytest.mark.parametrize("options", [(), ("--last",), ("--format", "json")])
def test_failed_batches_end_a_script(run, tail, options):
    script = ITERATE.format("[1, 0, 2, 0]", DIVIDE) + tail + "; CREATE ()"
    result = run(script, "--db", "g.db", *options)
    assert result.exit_code == 1
    assert "2 failed batches" in result.stderr and "by zero" in result.stderr
    assert stored() == 2


def test_batches_that_all_commit_do_not(run):
    assert run(ITERATE.format("[1, 2]", DIVIDE)).exit_code == 0


@pytest.mark.parametrize(("action", "count"), [("CONTINUE", 3), ("BREAK", 2)])
def test_a_failure_that_on_error_allows_is_a_warning(run, action, count):
    batches = f"UNWIND [1, 0, 2] AS x CALL (x) {{ {DIVIDE} }} IN TRANSACTIONS OF 1 ROW"
    result = run(f"{batches} ON ERROR {action}; CREATE ()", "--db", "g.db")
    assert (result.exit_code, stored()) == (0, count)
    assert "1 failed batch," in result.stderr


@pytest.mark.parametrize("stop", ["cancel", "time-out", "memory", "error"])
def test_a_message_says_that_committed_batches_stay(stop):
    def interfere(job):
        if job.progress and stop == "cancel":
            job.cancel()
        elif job.progress and stop == "time-out":
            job.deadline = 0

    tail = {"memory": "size([i IN range(1, 1000000000) | [i]])", "error": "1 / (total - 2)"}
    query = f"{ITERATE.format('[1, 2]', DIVIDE)} YIELD total RETURN {tail.get(stop, 1)} AS x"
    db = minigds.connect("g.db", memory_limit=50 << 20)
    with db, pytest.raises(minigds.Error, match="committed") as raised:
        db.execute(query, {}, job=Job(on_progress=interfere))
    assert "Nothing was changed" not in str(raised.value) and "undone" not in str(raised.value)
    assert stored() >= 1
