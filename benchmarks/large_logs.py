"""Time and memory of `triage --json` on large logs and reports: python -m benchmarks.large_logs [MEGABYTES]"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.labeled_logs import LOGS_DIRECTORY

TIMESTAMP = "2026-01-05T10:00:00.0000000Z "
SERVER_OUTPUT = (
    "[WebServer] GET /api/orders?page={n} 200 in 12ms (cache: miss)\n"
    "\x1b[2mwebpack\x1b[0m compiled chunk {n} of src/components/basket/Line{n}.tsx\n"
    "Error: connect ECONNREFUSED 127.0.0.1:5432\n"
    "    at TCPConnectWrap.afterConnect [as oncomplete] (node:net:1555:16)\n"
)
PASSING = "  ✓  {n} [chromium] › tests/shop/basket.spec.ts:{n}:3 › Basket › adds item {n} to the basket (1.2s)\n"


def read_sample(name):
    return (LOGS_DIRECTORY / f"{name}.log").read_text(encoding="utf-8-sig")


def build_padded_log(log, lines, prefix):
    """Return the parts of `log` with `lines` repeated in the middle of the run, where a parser is active."""
    split_index = log.index("\n", re.search(r"Running[ :]", log).end()) + 1
    block = "".join(prefix + line for n in range(1000) for line in lines.format(n=n).splitlines(keepends=True))
    return log[:split_index], lambda _: block, log[split_index:]


def build_failing_runs(name, titles):
    """Return the parts of a log of consecutive runs, each with distinct tests and locators."""
    log = read_sample(name)
    return "", lambda n: re.sub(titles, rf"\g<0>{n}", log), ""


def build_json_report():
    report = json.loads(read_sample("pw166-json-report"))
    suite = json.dumps(report["suites"][0], indent=2)
    passing_suite = re.sub(r'"status": "(?:failed|timedOut)"', '"status": "passed"', suite).replace(
        '"unexpected"', '"expected"'
    )
    return f'{{"config": {json.dumps(report["config"])}, "suites": [', lambda _: passing_suite + ",", suite + "]}"


def build_junit_report():
    head, tag, tail = read_sample("pw150-junit-report").partition("<testcase")
    case = '<testcase name="Basket › adds item {n}" classname="tiles.spec.ts">\n<system-out>\n<![CDATA[{text}]]>'
    return head, lambda n: case.format(n=n, text=SERVER_OUTPUT * 5) + "\n</system-out>\n</testcase>\n", tag + tail


LOG_BUILDERS = {
    "GitHub job log, a server's output": lambda: build_padded_log(
        read_sample("pw141-list-mixed-gha"), SERVER_OUTPUT, TIMESTAMP
    ),
    "list reporter, passing tests": lambda: build_padded_log(read_sample("pw166-list-actions"), PASSING, ""),
    "Compose, another service's output": lambda: build_padded_log(
        read_sample("cy14-network-compose"), SERVER_OUTPUT, "web-1  | "
    ),
    "Playwright, nothing but failures": lambda: build_failing_runs("pw166-dot-expect-gha", r"basket\.spec|cart-"),
    "Cypress, nothing but failures": lambda: build_failing_runs("cy14-actionability-gha", r"basket\.cy"),
    "Playwright's JSON report": build_json_report,
    "Playwright's JUnit report": build_junit_report,
}


def write_log(path, parts, size):
    head, middle, tail = parts
    with path.open("wb") as file:
        file.write(head.encode())
        for n in range(size):
            if file.tell() >= size:
                break
            file.write(middle(n).encode())
        file.write(tail.encode())


def measure_triage(log):
    start_time = time.monotonic()
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen([sys.executable, "-m", "locator_healer", "triage", "--json", log], stdout=output)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - start_time
        assert status == 0
        output.seek(0)
        failures = sum(b'"symptom"' in line for line in output)
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, failures


def main():
    size = int(sys.argv[1] if sys.argv[1:] else 100) * 1000 * 1000
    print("| Input | Wall, s | CPU, s | Memory, MB | Failures read |\n| --- | --: | --: | --: | --: |")
    with tempfile.TemporaryDirectory() as temporary_directory:
        log = Path(temporary_directory, "large.log")
        for name, parts in LOG_BUILDERS.items():
            write_log(log, parts(), size)
            print("| {} | {:.1f} | {:.1f} | {:.0f} | {:,} |".format(name, *measure_triage(log)), flush=True)


if __name__ == "__main__":
    main()
