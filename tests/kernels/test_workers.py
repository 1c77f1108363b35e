import subprocess
import sys

INTERRUPTED = """
import os, signal, sys
import minigds

class Interrupter:
    def find_spec(self, name, *_):
        if name == "numba.core.decorators":
            sys.meta_path.remove(self)
            os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
db = minigds.connect()
db.run("UNWIND range(1, 150000) AS i CREATE ()-[:R]->()")
sys.meta_path.insert(0, Interrupter())
for _ in range(2):
    try:
        db.run("CALL gds.graph.drop('g', false) YIELD graphName")
        db.run("CALL gds.graph.project('g', '*', '*')")
        print(db.run("CALL gds.wcc.stats('g') YIELD componentCount").value())
    except KeyboardInterrupt:
        print("interrupted")
"""


def test_ctrl_c_while_numba_is_imported_spoils_no_later_statement():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED], capture_output=True, text=True)
    assert done.stdout.split() == ["interrupted", "[150000]"], done.stderr
