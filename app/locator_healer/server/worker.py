"""The worker process: it runs the queue's jobs, and takes over those of workers that died."""

import logging
import os
import select
import sys
from pathlib import Path

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer

from locator_healer.core.errors import InputError
from locator_healer.server import jobs
from locator_healer.server.config import ServerConfig, load_config
from locator_healer.server.job_store import APPLICATION_NAME, JOBS_VERSION
from locator_healer.server.telemetry import configure_logging, log_event
from locator_healer.server.worker_lock import FileWorkerLock, PostgresWorkerLock, WorkerLock

RECOVERY_INTERVAL_SECONDS = 2


def run_worker(config: ServerConfig) -> None:
    worker_lock: WorkerLock = (
        PostgresWorkerLock(config.resolved_database_url)
        if config.database_url
        else FileWorkerLock(config.data_directory)
    )
    DBOS(
        config=DBOSConfig(
            name=APPLICATION_NAME,
            system_database_url=config.resolved_database_url,
            application_version=JOBS_VERSION,
            executor_id=worker_lock.worker_id,
            serializer=DBOSPortableJSONSerializer(),
            log_level="WARNING",
        )
    )
    jobs.start_job_queue(config)
    print("ready", flush=True)
    log_event("worker ready", worker=worker_lock.worker_id, pid=os.getpid())
    while not select.select([sys.stdin], [], [], RECOVERY_INTERVAL_SECONDS)[0]:
        worker_lock.check_lock()
        _recover_orphaned_jobs(worker_lock)


def _recover_orphaned_jobs(worker_lock: WorkerLock) -> None:
    running_jobs = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
    for worker_id in filter(worker_lock.is_worker_dead, {job.executor_id for job in running_jobs if job.executor_id}):
        log_event("took over a dead worker's jobs", worker=worker_id, jobs=len(DBOS.recover_workflows([worker_id])))


def main(data_directory: Path) -> None:
    configure_logging()
    try:
        run_worker(load_config(data_directory))
    except InputError as error:
        print("refused", " ".join(str(error).split()), flush=True)
    except Exception:
        log_event("the worker stops", logging.ERROR)
    # Exit without cleanup: jobs are durable, and none may continue once another worker could have recovered it.
    os._exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
