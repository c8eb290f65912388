"""Runs other healers beside ours on suites that a real upgrade broke.

    python -m benchmarks.peers RESULTS [--tool NAME]... [--app DIRECTORY]... [--peers DIR]

Each tool on each application leaves a directory in RESULTS, and the table of all that is there is printed.
Without --tool nothing is run.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.peers import mendwright, nine_lives, ordel, own_tool
from benchmarks.peers.tool_run import ToolRun
from benchmarks.upgrades import find_applications
from tests.support.projects import FIXTURES

TOOLS = {
    "ours": (own_tool.repair_from_log, ()),
    "ours-baseline": (own_tool.repair_with_baseline, ()),
    "mendwright": (mendwright.run_repair, mendwright.PACKAGES),
    "9lives": (nine_lives.run_repair, nine_lives.PACKAGES),
    "ordel-cli": (ordel.run_repair, ordel.PACKAGES),
}


def install_packages(directory, packages):
    if packages and not directory.exists():
        uv = Path(sys.executable).with_name("uv")
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, directory], check=True)
        if subprocess.run([uv, "pip", "install", "--quiet", "--python", directory, *packages], check=False).returncode:
            shutil.rmtree(directory)
            sys.exit(f"Could not install {' '.join(packages)}.")
    return directory / "bin"


def print_table(results):
    print("| Suite | Tool | Right | Missed | Wrong | Seconds | Seconds per repair | Note |")
    print("| --- | --- | --: | --: | --: | --: | --: | --- |")
    for file in sorted(results.glob("*/*/result.json")):
        result = json.loads(file.read_text())
        right, missed, wrong = (len(result[verdict]) for verdict in ("right", "missed", "wrong"))
        seconds_per_repair = f"{result['seconds'] / right:.1f}" if right else "-"
        notes = [f"wrong: {title}" for title in result["wrong"]]
        notes += [f"rewrote the assertion of: {title}" for title in result["assertions_rewritten"]]
        if "right_by_edits" in result:
            notes.append(f"run-time finds: {len(result['finds'])}; repaired in source: {len(result['right_by_edits'])}")
        if "red_seconds" in result:
            notes.append(f"after a red run of {result['red_seconds']:.0f} s")
        cells = (
            file.parents[1].name,
            file.parent.name,
            right,
            missed,
            wrong,
            f"{result['seconds']:.0f}",
            seconds_per_repair,
        )
        print("|", " | ".join(map(str, (*cells, "; ".join(notes)))), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("--tool", action="append", choices=TOOLS, default=[])
    parser.add_argument("--app", action="append", type=Path, help="default: fixtures/upgrades and home-ground")
    parser.add_argument("--peers", type=Path, help="where the peers' virtual environments are; default: in RESULTS")
    arguments = parser.parse_args()
    results = arguments.results.resolve()
    for tool in arguments.tool:
        repair, packages = TOOLS[tool]
        bin_directory = install_packages((arguments.peers or results / "peers").resolve() / tool, packages)
        for app in find_applications(arguments.app or [FIXTURES / "upgrades", Path(__file__).with_name("home-ground")]):
            if tool == "mendwright" and not (mendwright.PORTS_DIRECTORY / app.name).exists():
                print(f"{app.name} has no Python port, so mendwright cannot run on it.", file=sys.stderr)
                continue
            work_directory = results / app.name / tool
            shutil.rmtree(work_directory, ignore_errors=True)
            result = repair(ToolRun(app, work_directory, bin_directory))
            (work_directory / "result.json").write_text(json.dumps(result, indent=2))
    print_table(results)


if __name__ == "__main__":
    main()
