"""The reference server: Neo4j Community with open GDS and APOC core, as a black box.

    python3 -m tests.reference.server --port 7688

It needs Maven and a JDK of version 21 or later, and nothing but Python's standard library.
"""

import argparse
import contextlib
import hashlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
LOWEST_JAVA = 21
# Many short statements on few cores do not repay the optimising compiler. Benchmarks set their own.
FOR_TESTS = ("-Xmx2g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
MARK = "minigds-reference-logs"  # the tests empty only a server whose log folder has this name
SETTINGS = {
    # It listens on loopback, for Bolt alone, and reports to nobody.
    "server.default_listen_address": "127.0.0.1",
    "server.default_advertised_address": "127.0.0.1",
    "server.bolt.enabled": "true",
    "server.http.enabled": "false",
    "server.https.enabled": "false",
    "server.bolt.telemetry.enabled": "false",
    "client.allow_telemetry": "false",
    "dbms.usage_report.enabled": "false",
    "dbms.fleet_manager.enabled": "false",
    "dbms.security.auth_enabled": "false",
    "dbms.security.procedures.unrestricted": "gds.*,apoc.*",
    "server.config.strict_validation.enabled": "false",  # 5.26 has no fleet manager to turn off
    "server.directories.import": "import",
    "server.directories.logs": MARK,
    "server.memory.pagecache.size": "1g",
    "db.tx_log.preallocate": "false",
    # Frees the ids of deleted nodes at once, so that each test graph can have the ids it asks for.
    "internal.db.idcontroller.maintenance_interval": "50ms",
}


class StartError(Exception):
    pass


def java_home():
    """The first JDK that is new enough: JAVA_HOME's, the one on the path, or one installed."""
    on_path = shutil.which("javac")
    homes = [os.environ.get("JAVA_HOME"), on_path and Path(on_path).resolve().parents[1]]
    homes += sorted(Path("/usr/lib/jvm").glob("*"))
    for home in map(Path, filter(None, homes)):
        if (home / "bin/javac").exists() and (home / "release").exists():
            version = re.search(r'JAVA_VERSION="(\d+)', (home / "release").read_text())
            if version and int(version[1]) >= LOWEST_JAVA:
                return home
    raise StartError(f"Install a JDK of version {LOWEST_JAVA} or later, and set JAVA_HOME.")


def resolve(lts):
    """The folder of the server's jars, which Maven fetches once for each version of pom.xml."""
    pom = HERE / "pom.xml"
    digest = hashlib.sha256(pom.read_bytes() + bytes([lts])).hexdigest()[:12]
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "minigds-reference"
    if not (cache / digest).exists():
        if not shutil.which("mvn"):
            raise StartError("Install Maven: it fetches the reference server.")
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            command = ["mvn", "--batch-mode", "--quiet", "--file", shutil.copy(pom, scratch)]
            command += ["dependency:copy-dependencies", "-DincludeScope=runtime"]
            command += ["-Dmdep.prependGroupId=true", f"-DoutputDirectory={scratch}/jars"]
            done = subprocess.run(
                command + ["-Plts"] * lts,
                env=os.environ | {"JAVA_HOME": str(java_home())},
                capture_output=True,
                text=True,
            )
            if done.returncode:
                raise StartError(f"Maven could not fetch the server:\n{done.stdout}")
            with contextlib.suppress(OSError):  # another process got there first
                Path(scratch, "jars").rename(cache / digest)
    return cache / digest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def reference_server(port=0, *, lts=False, java_options=FOR_TESTS, home=None):
    """Start an empty database, and give its Bolt URI. Its files go with it, unless in `home`."""
    jars, address = resolve(lts), f"127.0.0.1:{port or free_port()}"
    with tempfile.TemporaryDirectory(prefix="minigds-reference-") as scratch:
        home = Path(home or scratch)
        for folder in ("plugins", "import", "conf"):
            (home / folder).mkdir(parents=True, exist_ok=True)
        # Procedures are found in the plug-in folder, and what they need on the class path.
        for jar in (*jars.glob("org.neo4j.gds.*.jar"), *jars.glob("org.neo4j.procedure.*.jar")):
            shutil.copy(jar, home / "plugins")
        bolt = dict.fromkeys(
            ["server.bolt.listen_address", "server.bolt.advertised_address"], address
        )
        (home / "neo4j.conf").write_text(
            "".join(f"{key}={value}\n" for key, value in (SETTINGS | bolt).items())
        )
        command = [java_home() / "bin/java", *java_options, "-cp", f"{jars}/*"]
        command += [f"--add-opens=java.base/{p}=ALL-UNNAMED" for p in ("java.nio", "java.lang")]
        command += [f"-Dapoc.{way}.file.enabled=true" for way in ("import", "export")]
        with (
            (home / "errors.log").open("w") as errors,
            subprocess.Popen(
                [*command, HERE / "ReferenceServer.java", home],
                stdin=subprocess.PIPE,  # it stops when this closes, even if we are killed
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd=home,
                text=True,
            ) as java,
        ):
            try:
                if "ready\n" not in java.stdout:
                    failure = (home / "errors.log").read_text()
                    raise StartError(f"The reference server did not start:\n{failure}")
                yield f"bolt://{address}"
            finally:
                if home == Path(scratch):
                    java.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--port", type=int, default=7688)
    parser.add_argument("--lts", action="store_true", help="Neo4j 5.26 with GDS 2.13")
    parser.add_argument("--home", help="keep the database and its import folder here")
    parser.add_argument("--java-options", default=" ".join(FOR_TESTS))
    given = parser.parse_args()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit())
    options = {"lts": given.lts, "java_options": given.java_options.split(), "home": given.home}
    try:
        with reference_server(given.port, **options) as uri:
            print(uri, flush=True)
            signal.pause()
    except StartError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
