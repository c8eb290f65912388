"""JSON Lines logging, and the Prometheus metrics that the receiver and its worker share through files."""

import json
import logging
from datetime import UTC, datetime

from prometheus_client import Counter, Histogram

DELIVERY_COUNTER = Counter("locator_healer_deliveries", "Webhook deliveries, by result.", ["result"])
RESPONSE_SECONDS = Histogram("locator_healer_answer_seconds", "Time taken to answer a delivery.")
JOB_SECONDS = Histogram(
    "locator_healer_job_seconds",
    "Time taken by each attempt of a job.",
    ["kind", "result"],
    buckets=(0.1, 0.5, 2, 10, 30, 60, 180, 600, 1500),
)
FAILED_TEST_COUNTER = Counter("locator_healer_failed_tests", "Failed tests that were analyzed.", ["outcome", "reason"])
WORKER_RESTART_COUNTER = Counter("locator_healer_worker_restarts", "Times that the worker died and was started again.")

_logger = logging.getLogger("locator_healer")


def log_event(message: str, level: int = logging.INFO, **fields: object) -> None:
    _logger.log(level, message, extra={"fields": fields}, exc_info=level >= logging.ERROR)


class _JsonLinesFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            entry["error"] = self.formatException(record.exc_info)
        return json.dumps(entry, default=str)


def configure_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLinesFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    _logger.setLevel(logging.INFO)
    dbos_logger = logging.getLogger("dbos")  # it would add a plain-text handler of its own
    dbos_logger.handlers, dbos_logger.propagate = [handler], False
    dbos_logger.setLevel(logging.WARNING)
