"""The HTTP receiver. It verifies and stores each delivery; the worker processes it."""

import asyncio
import hmac
import logging
from collections.abc import Callable
from tempfile import SpooledTemporaryFile

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from sqlalchemy.exc import SQLAlchemyError
from starlette.requests import ClientDisconnect

from locator_healer.server.deliveries import (
    MAX_BODY_BYTES,
    SIGNATURE_PATTERN,
    DeliveryRejectedError,
    check_signature,
    parse_delivery,
)
from locator_healer.server.job_store import JobStore
from locator_healer.server.telemetry import DELIVERY_COUNTER, RESPONSE_SECONDS, log_event

BODY_TIMEOUT_SECONDS = 30
_MAX_BUFFERED_BYTES = 256 << 10

_UNFINISHED_JOBS_GAUGE = Gauge(
    "locator_healer_unfinished_jobs", "Jobs that wait or run.", multiprocess_mode="mostrecent"
)


def build_app(secret: str, store: JobStore, is_worker_ready: Callable[[], bool]) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.post("/webhook")
    async def receive_webhook(request: Request) -> Response:
        delivery_id, event = (request.headers.get(f"x-github-{name}", "")[:100] for name in ("delivery", "event"))
        with RESPONSE_SECONDS.time():
            try:
                body = await _read_verified_body(request, secret)
                status, result, reason = (
                    202,
                    await run_in_threadpool(_store_delivery, store, delivery_id, event, body),
                    "",
                )
            except DeliveryRejectedError as error:
                status, result, reason = error.status, "refused", str(error)
        DELIVERY_COUNTER.labels(result).inc()
        response_body = {"result": result, **({"reason": reason} if reason else {})}
        log_event(
            "delivery", logging.WARNING if reason else logging.INFO, delivery=delivery_id, event=event, **response_body
        )
        return JSONResponse(response_body, status)

    @app.get("/health")
    def get_health() -> Response:
        checks = {"database": store.count_unfinished_jobs(limit=1) is not None, "worker": is_worker_ready()}
        return JSONResponse(checks, 200 if all(checks.values()) else 503)

    @app.get("/metrics")
    def get_metrics() -> Response:
        if (job_count := store.count_unfinished_jobs()) is not None:
            _UNFINISHED_JOBS_GAUGE.set(job_count)
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return app


async def _read_verified_body(request: Request, secret: str) -> bytes:
    """Return the body if its signature is valid. Until then, a large body is spooled to disk."""
    signature = request.headers.get("x-hub-signature-256", "")
    if not SIGNATURE_PATTERN.fullmatch(signature):
        raise DeliveryRejectedError(401, "The X-Hub-Signature-256 header is missing or malformed.")
    size_error = DeliveryRejectedError(413, f"The body is over the limit of {MAX_BODY_BYTES >> 20} MB.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise size_error
    digest = hmac.new(secret.encode(), digestmod="sha256")
    with SpooledTemporaryFile(_MAX_BUFFERED_BYTES) as body:
        try:
            async with asyncio.timeout(BODY_TIMEOUT_SECONDS):
                async for chunk in request.stream():
                    if body.tell() + len(chunk) > MAX_BODY_BYTES:
                        raise size_error
                    digest.update(chunk)
                    body.write(chunk)
        except TimeoutError, ClientDisconnect:
            raise DeliveryRejectedError(
                408, f"The whole body did not arrive within {BODY_TIMEOUT_SECONDS} s."
            ) from None
        check_signature(signature, digest.hexdigest())
        body.seek(0)
        return body.read()


def _store_delivery(store: JobStore, delivery_id: str, event: str, body: bytes) -> str:
    delivery = parse_delivery(delivery_id, event, body)
    if delivery is None:
        return "ignored"
    try:
        return "stored" if store.enqueue_delivery(delivery) else "repeated"
    except SQLAlchemyError:
        raise DeliveryRejectedError(503, "The job database does not answer. The App will ask for this again.") from None
