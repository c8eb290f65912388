"""Sends deliveries at a steady rate, kills workers on the way, and counts what was done.

    python -m benchmarks.app.load [--postgres] [--deliveries 2000] [--rate 100] [--kills 5] [--answers-only]

Each delivery is a writer's `/heal` comment, which the App must answer with exactly one comment of its own. A tenth
of the deliveries repeat an earlier one. An answer's time counts from the moment that the delivery was due.
"""

import argparse
import json
import random
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection
from multiprocessing import get_context
from pathlib import Path

from tests.support.app.github import BOT_LOGIN, FakeApp, build_signed_headers, serialize_event
from tests.support.app.postgres import start_postgres
from tests.support.app.server import start_installed_server
from tests.support.github import FakeGitHub

REPOSITORIES, COMMANDS_PER_PULL = 20, 3


def generate_commands(github, count):
    """Yield `count` pairs of comment ID and webhook body, round-robin over the repositories."""
    repos = [github.create_repository(f"acme/shop-{number}") for number in range(REPOSITORIES)]
    template = None
    for index in range(count):
        repo, round_index = repos[index % REPOSITORIES], index // REPOSITORIES
        if round_index % COMMANDS_PER_PULL == 0:
            repo.update_branch(f"change-{round_index}", repo.get_branch_sha("main"), "author")
            repo.open_pull(f"change-{round_index}")
        event = repo.comment(len(repo.threads), "/heal retry")
        template = template or json.loads(
            serialize_event(event)
        )  # completing each one against the description would take minutes
        fields = {name: {**template[name], **event.partial[name]} for name in ("repository", "issue", "comment")}
        yield fields["comment"]["id"], json.dumps({**template, **fields}).encode()


def send_deliveries(ports, deliveries, rate):
    """Send `deliveries` at `rate` per second. Runs in its own process, so that the fake GitHub does not delay it."""
    start_time = time.monotonic()

    def send_delivery(index, guid, body):
        connection = HTTPConnection("127.0.0.1", ports[index % len(ports)], timeout=120)
        connection.request("POST", "/webhook", body, build_signed_headers("issue_comment", body, str(guid)))
        result = json.load(connection.getresponse())["result"]
        connection.close()
        return result, time.monotonic() - start_time - index / rate

    with ThreadPoolExecutor(200) as pool:
        futures = []
        for index, (guid, body) in enumerate(deliveries):
            time.sleep(max(0, start_time + index / rate - time.monotonic()))
            futures.append(pool.submit(send_delivery, index, guid, body))
        return [future.result() for future in futures]


def add_duplicates(distinct, total):
    rng, deliveries = random.Random(1), list(distinct)
    while len(deliveries) < total:
        index = rng.randrange(len(deliveries))
        deliveries.insert(index + rng.choice([1, 1, 10, 100]), deliveries[index])
    return deliveries


def kill_busy_worker(server):
    finished_count = len(server.find_log_entries("job done", kind="issue_comment"))
    server.wait_for(lambda: len(server.find_log_entries("job done", kind="issue_comment")) > finished_count)
    server.kill_worker()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="two servers on PostgreSQL, not one on SQLite")
    parser.add_argument("--answers-only", action="store_true", help="do not wait for the jobs to be done")
    for name, default in (("deliveries", 2000), ("rate", 100), ("kills", 5)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        app = FakeApp(stack.enter_context(FakeGitHub(directory / "github")))
        settings = {"database-url": stack.enter_context(start_postgres())} if options.postgres else {}
        servers = [
            stack.enter_context(start_installed_server(directory / f"{n}", app, **settings))
            for n in range(1 + options.postgres)
        ]
        for server in servers:
            server.wait_until_idle()
        distinct = list(generate_commands(app.github, options.deliveries * 9 // 10))
        ports = [int(server.url.rpartition(":")[2]) for server in servers]
        sender = stack.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
        sending = sender.submit(send_deliveries, ports, add_duplicates(distinct, options.deliveries), options.rate)
        start_time, kills_during_delivery = time.monotonic(), 0
        for kill in range(options.kills):
            kill_busy_worker(servers[kill % len(servers)])
            kills_during_delivery += not sending.done()
        results, seconds = zip(*sending.result(), strict=True)
        percentiles = statistics.quantiles(seconds, n=100)
        print(
            f"answers: {dict(Counter(results))}; kills: {options.kills}, {kills_during_delivery} while deliveries came"
        )
        print(
            f"p50 {percentiles[49] * 1000:.0f} ms, p99 {percentiles[98] * 1000:.0f} ms,",
            f"slowest {max(seconds) * 1000:.0f} ms",
            flush=True,
        )
        if options.answers_only:
            return
        while servers[0].get_metric("unfinished_jobs"):
            time.sleep(2)
        for server in servers:
            server.wait_until_idle()
        job_counts = [len(server.find_log_entries("job done", kind="issue_comment")) for server in servers]
        print(f"all done after {time.monotonic() - start_time:.0f} s; jobs finished by each server: {job_counts}")
        threads = (thread for repo in app.github.repositories.values() for thread in repo.threads.values())
        bot_comments = (
            comment["body"]
            for thread in threads
            for comment in thread.comments
            if comment["user"]["login"] == BOT_LOGIN
        )
        replies = Counter(int(number) for body in bot_comments for number in re.findall(r"reply-(\d+)", body))
        lost, duplicated = (
            sum(not replies[comment_id] for comment_id, _ in distinct),
            sum(count > 1 for count in replies.values()),
        )
        print(f"of {len(distinct)} distinct deliveries, lost {lost}, done twice {duplicated}")
    sys.exit(bool(lost or duplicated))


if __name__ == "__main__":
    main()
