"""What the catalog's procedures share: config keys, and the making of a new graph."""

from __future__ import annotations

import time

from minigds.catalog.projection import Projection
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.kernels.runtime.workers import Workers
from minigds.registry.config import Config, JobConfig, option
from minigds.registry.procedure import catalog_of, workers_for
from minigds.values.types import Value, type_name

COUNT_COLUMNS = "nodeCount: Integer, relationshipCount: Integer"
_ASSUMED = "For estimates: a number to assume."
_THREADS = "The most threads to use. The result does not depend on it."


def _as_for_jobs(field: str) -> Value:
    return JobConfig.options[field]


class BasicConfig(Config):
    """For work too short to be a job."""

    concurrency: int = option(4, _THREADS, min=1)
    log_progress: bool = _as_for_jobs("log_progress")
    sudo: bool = _as_for_jobs("sudo")
    username: str | None = _as_for_jobs("username")


class CatalogJobConfig(JobConfig):
    concurrency: int = option(4, _THREADS, min=1)


class WriteBackConfig(CatalogJobConfig):
    write_concurrency: int = option(
        None, "Has no effect: a write is one transaction.", default_from="concurrency", min=1
    )


class LoadingConfig(JobConfig):
    read_concurrency: int = option(4, _THREADS, min=1)
    relationship_count: int = option(-1, _ASSUMED, min=-1, echoed=False)
    validate_relationships: bool = option(
        False, "Fail on a relationship with an end that is not projected, instead of dropping it."
    )


class ProjectConfig(LoadingConfig):
    node_count: int = option(-1, _ASSUMED, min=-1, echoed=False)


def job_workers(
    context: Context, task: str, config: CatalogJobConfig, projection: Projection
) -> Workers:
    work = projection.node_count + projection.relationship_count
    return workers_for(context, task, config.job_id, config.concurrency, work)


def millis_since(started: float) -> int:
    return int((time.perf_counter() - started) * 1000)


def publish(context: Context, projection: Projection, started: float) -> dict[str, Value]:
    """Add a graph to the catalog, and give the columns that report it."""
    catalog_of(context).add(projection)
    return {
        "graphName": projection.name,
        "nodeCount": projection.node_count,
        "relationshipCount": projection.relationship_count,
        "projectMillis": millis_since(started),
    }


def names_in(value: Value, what: str) -> list[str]:
    """One name or a list of them, each once."""
    names = value if isinstance(value, list) else [value]
    for name in names:
        if not isinstance(name, str):
            raise ProcedureError(
                f"Type mismatch for `{what}`: expected a String or a List of String, "
                f"but found {type_name(name)}."
            )
    return list(dict.fromkeys(names))


def require_name(name: str | None, what: str) -> None:
    if not name or name != name.strip() or name == "*":
        raise ProcedureError(
            f"`{what}` can not be null, blank or `*`, nor start or end with a space."
        )
