"""The procedures that GDS's clients call by themselves, to learn of the server and its jobs."""

from __future__ import annotations

import platform
import time
from collections.abc import Iterator

from minigds import __version__
from minigds.engine.context import Context
from minigds.engine.library import pure_function as function
from minigds.errors import ProcedureError
from minigds.jobs import Job
from minigds.kernels.runtime.workers import core_count
from minigds.procedures.db.server import NEO4J_VERSION
from minigds.procedures.gds.catalog.utilities import VERSION
from minigds.registry.procedure import Row, procedure
from minigds.values.temporal import LocalTime

_BAR_WIDTH = 10


@procedure(
    "gds.debug.arrow",
    "",
    "running: Boolean, enabled: Boolean, listenAddress: String, batchSize: Integer, "
    "abortionTimeout: Integer, versions: List of String",
)
def arrow(context: Context) -> list[Row]:
    """Says that there is no Arrow Flight server, which keeps the GDS client on Bolt."""
    off = {"running": False, "enabled": False, "listenAddress": "", "versions": []}
    return [{**off, "batchSize": 0, "abortionTimeout": 0}]


@procedure("gds.debug.sysInfo", "", "key: String, value: Any")
def system_information(context: Context) -> list[Row]:
    """Versions, and the resources that a statement may use."""
    facts = {
        "gdsVersion": VERSION,
        "gdsEdition": "Unlicensed",
        "neo4jVersion": NEO4J_VERSION,
        "minigdsVersion": __version__,
        "pythonVersion": platform.python_version(),
        "availableCPUs": core_count(),
        "memoryLimitInBytes": context.settings.memory_limit,
    }
    return [{"key": key, "value": value} for key, value in facts.items()]


@function("gds.isLicensed", "", "Boolean")
def is_licensed() -> bool:
    """False: minigds stands in for the open edition of GDS."""
    return False


@procedure("gds.license.state", "", "isLicensed: Boolean, details: String")
def license_state(context: Context) -> list[Row]:
    """Says that minigds stands in for the open edition of GDS."""
    return [{"isLicensed": False, "details": "minigds needs no licence key."}]


@procedure(
    "gds.listProgress",
    'jobId: String = "", showCompleted: Boolean = false',
    "username: String, jobId: String, taskName: String, progress: String, progressBar: String, "
    "status: String, timeStarted: String, elapsedTime: String",
)
def list_progress(context: Context, job_id: str | None, show_completed: bool) -> Iterator[Row]:
    """The algorithms and projections that are running; with `showCompleted`, the latest too."""
    jobs = [*(context.host.ended_jobs if show_completed else ()), *list(context.host.jobs)]
    jobs = [
        job for job in jobs if job.id and job is not context.job and job_id in (job.id, "", None)
    ]
    if job_id and not jobs:
        raise ProcedureError(f"No task with job id `{job_id}` was found.")
    return map(_progress_row, sorted(jobs, key=lambda job: job.started))


def _progress_row(job: Job) -> Row:
    done = 1.0 if job.status == "FINISHED" else job.progress or 0.0
    return {
        "username": "neo4j",
        "jobId": job.id,
        "taskName": job.task or "",
        "progress": f"{done:.0%}",
        "progressBar": f"[{'#' * int(done * _BAR_WIDTH):~<{_BAR_WIDTH}}]",
        "status": job.status,
        "timeStarted": str(LocalTime.from_epoch_nanos(int(job.started * 1e9))),
        "elapsedTime": f"{(job.ended or time.time()) - job.started:.0f} seconds",
    }
