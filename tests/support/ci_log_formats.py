"""Imitations of how CI services and task runners format a program's output. Each maps a log to a log."""

import re

WORKSPACE = "/home/runner/work/shop/shop"
_OTHER_PROCESS_LINES = (
    "GET /api/orders 500 in 12ms",
    "Error: cache warm-up skipped",
    "    at warm (/srv/web/cache.js:18:9)",
    "  1) a list of its own",
    "",
)


def _format_time(index):
    return f"{9 + index // 3600:02}:{index // 60 % 60:02}:{index % 60:02}"


def _format_timestamp(index):
    return f"2026-01-05T{_format_time(index)}.{index:07}Z"


def create_prefix_formatter(prefix, other_prefix=None):
    """`prefix` is a string or a function of the line index. With `other_prefix`, another process is interleaved."""

    def format_log(log):
        lines = []
        for index, line in enumerate(log.split("\n")):
            lines.append((prefix(index) if callable(prefix) else prefix) + line)
            if other_prefix is not None and index % 3 == 0:
                lines.append(other_prefix + _OTHER_PROCESS_LINES[index // 3 % len(_OTHER_PROCESS_LINES)])
        return "\n".join(lines)

    return format_log


def _render_annotation(annotation):
    return "##[error]" + annotation[1].replace("%0A", "\0").replace("%25", "%")


def format_as_github(log):
    """The raw log of a job. The later lines of an annotation have no time."""
    log = re.sub(r"(?m)^::error[^\n]*?::(.*)", _render_annotation, log)
    steps = f"Working directory is '{WORKSPACE}'\n##[group]Run npm test\n##[endgroup]\n{log}\n"
    return "\ufeff" + create_prefix_formatter(lambda index: f"{_format_timestamp(index)} ")(steps).replace("\0", "\n")


def format_as_windows(log):
    log = re.sub(
        rf"{WORKSPACE}[^\s:]*", lambda path: path[0].replace(WORKSPACE, "D:/a/shop/shop").replace("/", "\\"), log
    )
    log = re.sub(r"(?<= )[\w/.-]+\.[jt]s(?=:\d+:\d+ ›)", lambda spec: spec[0].replace("/", "\\"), log)
    return log.replace("✘", "x").replace("✓ ", "√ " if "Cypress" in log else "ok").replace("\n", "\r\n")


def _strip_line_ends(format_log):
    return lambda log: re.sub(r"(?m) +$", "", format_log(log))


CI_LOG_FORMATS = {
    "GitHub": format_as_github,
    "GitHub, masking the repository's name": lambda log: format_as_github(log).replace("shop/shop", "***/***"),
    "gh run view --log": create_prefix_formatter(
        lambda index: f"e2e (1, 4)\tRun npm test\t{_format_timestamp(index)} "
    ),
    "act": create_prefix_formatter("[CI/e2e]   | ", "[CI/lint]  | "),
    "GitLab": create_prefix_formatter(lambda index: f"{_format_timestamp(index)} 01{'OE'[index % 7 == 0]} "),
    "Jenkins": create_prefix_formatter(lambda index: f"[{_format_timestamp(index)}] "),
    "Jenkins, clock only": create_prefix_formatter(lambda index: f"{_format_time(index)}  "),
    "Buildkite": create_prefix_formatter(lambda index: f"\x1b_bk;t={1767600000000 + index}\x07"),
    "Compose": create_prefix_formatter("\x1b[36me2e-1  | \x1b[0m", "\x1b[33mweb-1  | \x1b[0m"),
    "Compose with times": create_prefix_formatter(lambda index: f"e2e-1  | {_format_timestamp(index)} ", "e2e-10 | "),
    "Compose in GitHub": lambda log: format_as_github(create_prefix_formatter("e2e_1  | ", "db_1   | ")(log)),
    "docker build": create_prefix_formatter(lambda index: f"#12 {index / 7:.{3 if index < 70 else 1}f} ", "#13 0.100 "),
    "kubectl": create_prefix_formatter("[pod/e2e-x7k2p/tests] ", "[pod/web-5d9c/web] "),
    "Turborepo": _strip_line_ends(create_prefix_formatter("@acme/web:test:e2e: ", "@acme/web:test:unit: ")),
    "Nx": create_prefix_formatter("\x1b[1m\x1b[32mweb-e2e:\x1b[39m\x1b[22m ", "web: "),
    "concurrently": create_prefix_formatter("[1] ", "[0] "),
    "concurrently, named": create_prefix_formatter("[e2e] ", "[server] "),
    "Yarn workspaces": create_prefix_formatter("➤ YN0000: [web]: ", "➤ YN0000: [api]: "),
    "Maven": create_prefix_formatter("[INFO] "),
    "a server on the same terminal": create_prefix_formatter("", "[WebServer] "),
    "indented": create_prefix_formatter("    "),
    "Windows": format_as_windows,
    "Windows in GitHub": lambda log: format_as_windows(format_as_github(log)),
    "a terminal's line ends": lambda log: log.replace("\n", "\r\n"),
}
