"""The receiver's access to the job database, and the names that it shares with workers."""

import threading
from concurrent.futures import Future
from queue import SimpleQueue

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, error
from sqlalchemy import Connection, Engine, create_engine, make_url
from sqlalchemy.exc import SQLAlchemyError

from locator_healer.core.errors import InputError
from locator_healer.server.config import ServerConfig
from locator_healer.server.deliveries import WebhookDelivery

APPLICATION_NAME = "locator-healer"
QUEUE_NAME = "repositories"
DELIVERY_JOB_NAME = "delivery"
JOBS_VERSION = "1"
"""The database's version. DBOS ignores the jobs of other versions, so this does not change with each release."""
MAX_COUNTED_JOBS = 10_000
DATABASE_TIMEOUT_SECONDS = 8
"""Below GitHub's 10 s timeout for a webhook response."""


def format_delivery_job_id(delivery_id: str) -> str:
    return f"delivery:{delivery_id}"


class JobStore:
    def __init__(self, config: ServerConfig) -> None:
        try:
            self._engine = _create_database_engine(config)
            DBOS.migrate(config.resolved_database_url)
        except Exception as exception:  # DBOS passes on whatever its drivers raise
            cause = str(getattr(exception, "orig", exception)).partition("\n")[0]
            raise InputError(f"The job database cannot be opened: {cause}") from None
        self._client = DBOSClient(
            system_database_url=config.resolved_database_url,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION_NAME,
            retry_connection_errors=False,
        )
        if unknown_versions := {version["version_name"] for version in self._client.list_application_versions()} - {
            JOBS_VERSION
        }:
            raise InputError(
                f"The job database has version {max(unknown_versions)}, and this release reads version {JOBS_VERSION}. "
                "Install the release that wrote it, or a later one."
            )
        self._pending_deliveries = SimpleQueue[tuple[WebhookDelivery, Future[bool]]]()
        self._write_lock = threading.Lock()

    def enqueue_delivery(self, delivery: WebhookDelivery) -> bool:
        """Store `delivery`, and return False for a duplicate. Concurrent calls share one transaction."""
        is_new = Future[bool]()
        self._pending_deliveries.put((delivery, is_new))
        with self._write_lock:
            if not is_new.done():
                self._write_batch([self._pending_deliveries.get() for _ in range(self._pending_deliveries.qsize())])
        return is_new.result()

    def count_unfinished_jobs(self, limit: int = MAX_COUNTED_JOBS) -> int | None:
        """Return the number of queued or running jobs, up to `limit`, or None if the database is unavailable."""
        try:
            jobs = self._client.list_workflows(
                status=["DELAYED", "ENQUEUED", "PENDING"], limit=limit, load_input=False, load_output=False
            )
        except SQLAlchemyError:
            return None
        return len(jobs)

    def _write_batch(self, batch: list[tuple[WebhookDelivery, Future[bool]]]) -> None:
        try:
            with self._engine.begin() as connection:
                results = [self._insert_job(connection, delivery) for delivery, _ in batch]
        except Exception as exception:
            for _, is_new in batch:
                is_new.set_exception(exception)
        else:
            for (_, is_new), result in zip(batch, results, strict=True):
                is_new.set_result(result)

    def _insert_job(self, connection: Connection, delivery: WebhookDelivery) -> bool:
        options = EnqueueOptions(
            workflow_name=DELIVERY_JOB_NAME,
            queue_name=QUEUE_NAME,
            queue_partition_key=str(delivery["repository"]["id"]),
            workflow_id=format_delivery_job_id(delivery["id"]),
            workflow_id_reuse_policy="reject",
            app_version=JOBS_VERSION,
        )
        try:
            self._client.enqueue_in_transaction(connection, options, delivery)
        except error.DBOSWorkflowIDInUseError:
            return False
        return True


def _create_database_engine(config: ServerConfig) -> Engine:
    if config.database_url:
        url = make_url(config.resolved_database_url).set(drivername="postgresql+psycopg")
        return create_engine(url, pool_pre_ping=True, connect_args={"connect_timeout": DATABASE_TIMEOUT_SECONDS})
    config.data_directory.mkdir(parents=True, exist_ok=True, mode=0o700)
    engine = create_engine(config.resolved_database_url, connect_args={"timeout": DATABASE_TIMEOUT_SECONDS})
    with engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode=WAL")  # so that the worker's reads never block a response
    return engine
