"""The lock of a checkout, and the backups of uncommitted files that a test's child process changes."""

import os
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime

import psutil
import pytest

from locator_healer.core.errors import InputError
from locator_healer.core.report import Report
from locator_healer.flaky.inputs import analyze_flakes_in_checkout
from locator_healer.healing.checkout_heal import HealOptions, heal_checkout
from locator_healer.reporting.report_directory import write_report
from locator_healer.runners.protection import backups, scan
from locator_healer.runners.protection.lock import lock_checkout
from locator_healer.runners.protection.session import protect_checkout
from tests.support.projects import ROOT, run_git_command, run_healer, write_files
from tests.support.protection import (
    create_checkout,
    list_session_directories,
    read_tree,
    run_logged_script,
    run_restore_commands,
    wait_until,
)

SHORT_TIMEOUT_SETTINGS = {".github/locator-healer.yml": "time-budget-minutes: 0.005"}
OVERWRITE_SCRIPT = "shell('echo seeded > state.json');"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    files = {"state.json": "committed", ".gitignore": ".env\n.auth/\ndist/\n", **SHORT_TIMEOUT_SETTINGS}
    checkout = create_checkout(tmp_path / "checkout", files)
    write_files(checkout, {"state.json": "uncommitted"})
    return checkout


def run_session(root, script):
    with protect_checkout(root, "heal") as session:
        run_logged_script(root, script)
        return " ".join(session.collect_notes())


@contextmanager
def start_blocked_command(root):
    """Yield a process whose run has overwritten `state.json` from a child process, and never ends."""
    script = f"{OVERWRITE_SCRIPT} fs.writeFileSync('ready', ''); setInterval(() => {{}}, 1000);"
    source = f"""
import pathlib
from locator_healer.runners.protection.session import protect_checkout
from tests.support.protection import run_logged_script
import signal; signal.signal(signal.SIGINT, signal.default_int_handler)
with protect_checkout(root := pathlib.Path({str(root)!r}), "flaky"):
    run_logged_script(root, {script!r})
"""
    with subprocess.Popen([sys.executable, "-c", source], cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until((root / "ready").exists)
            yield process
        finally:
            process.kill()


def test_uncommitted_files_that_a_child_process_changes_are_recoverable(root):
    files = {".env": "KEY=secret", ".auth/user.json": "session", "notes/it's `a`\n##[b].txt": "untracked"}
    write_files(root, {**files, "untouched.txt": "untouched"})
    (root / ".env").chmod(0o600)
    expected_tree = read_tree(root)
    notes = run_session(root, "shell('echo x > state.json; echo x > .env; rm -r .auth notes');")
    assert (root / "state.json").read_text() == "x\n"
    assert "secret" not in notes.replace("may hold secrets", "") and "##[" not in notes and "\n" not in notes
    [directory] = list_session_directories(root)
    assert stat.S_IMODE(directory.stat().st_mode) == 0o700
    assert len(list(directory.glob("*.backup"))) == 4
    run_restore_commands(notes)
    assert read_tree(root) == expected_tree


def test_every_changed_path_is_named_and_the_instructions_restore_all_backups(root):
    files = {f"draft-{index}": str(index) for index in range(12)}
    write_files(root, files)
    notes = run_session(root, "shell('rm draft-*; echo x > README.md; echo x > created');")
    assert all(f"`{name}`" in notes for name in (*files, "README.md", "created"))
    assert "state.json" not in notes
    subprocess.run(["bash", list_session_directories(root)[0] / "README.txt"], check=True)
    assert {name: (root / name).read_text() for name in files} == files


def test_an_edit_between_two_runs_is_recoverable(root):
    with protect_checkout(root, "heal") as session:
        run_logged_script(root, "")
        write_files(root, {"README.md": "edited between runs"})
        run_logged_script(root, "shell('git checkout README.md');")
        run_restore_commands(" ".join(session.collect_notes()))
    assert (root / "README.md").read_text() == "edited between runs"


def test_files_that_git_status_omits_are_recoverable(root):
    run_git_command(root, "update-index", "--skip-worktree", "state.json")
    create_checkout(root / "nested", {})
    run_git_command(root, "add", "nested")
    write_files(root, {"nested/README.md": "uncommitted"})
    expected_tree = read_tree(root)
    run_restore_commands(run_session(root, "shell('rm state.json nested/README.md');"))
    assert read_tree(root) == expected_tree


def test_a_file_over_the_limits_is_named_and_build_output_is_not_read(root, monkeypatch):
    monkeypatch.setattr(backups, "IGNORED_LIMITS", backups.BackupLimits(4, 100, 100))
    write_files(
        root, {".env": "12345", **{f"dist/{index}": "" for index in range(scan.MAX_IGNORED_DIRECTORY_FILES + 1)}}
    )
    notes = run_session(root, "shell('echo x > .env; echo x > dist/1');")
    assert "with no backup" in notes and "`.env`" in notes and "dist" not in notes
    assert list_session_directories(root) == []


def test_an_error_prints_the_notes(root, capfd):
    with pytest.raises(InputError), protect_checkout(root, "heal"):
        run_logged_script(root, OVERWRITE_SCRIPT)
        raise InputError
    run_restore_commands(capfd.readouterr().err)
    assert (root / "state.json").read_text() == "uncommitted"


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_prints_the_notes(root, signal_number):
    with start_blocked_command(root) as process:
        process.send_signal(signal_number)
        run_restore_commands(process.stderr.read())
    assert (root / "state.json").read_text() == "uncommitted"
    assert not (root / "ready").exists()


def test_the_next_command_is_not_blocked_and_prints_the_notes_if_every_process_was_killed(root, capfd):
    with start_blocked_command(root) as process:
        processes = psutil.Process(process.pid).children(recursive=True)
        for child in processes:
            child.kill()
        process.kill()
        process.stderr.read()
    write_files(root, {".github/locator-healer.yml": "time-budget-minutes: 1"})
    with protect_checkout(root, "heal"):
        output = capfd.readouterr().err
    assert f"An earlier command was killed: `locator-healer flaky` (pid {process.pid}" in output
    run_restore_commands(output)
    assert (root / "state.json").read_text() == "uncommitted"
    with protect_checkout(root, "heal"):
        assert capfd.readouterr().err == ""


def test_the_lock_is_held_until_the_cleanup_of_a_killed_command_ends(root):
    with start_blocked_command(root) as process:
        [cleanup_process] = [
            c for c in psutil.Process(process.pid).children() if "cleanup_process" in " ".join(c.cmdline())
        ]
        cleanup_process.suspend()
        try:
            process.kill()
            process.wait()
            with pytest.raises(InputError, match=f"flaky` .pid {process.pid}"), protect_checkout(root, "heal"):
                pass
        finally:
            cleanup_process.resume()
        process.stderr.read()
    write_files(root, {".github/locator-healer.yml": "time-budget-minutes: 1"})
    with protect_checkout(root, "heal"):
        assert not (root / "ready").exists()


@pytest.mark.parametrize("kind", ["linked worktree", "outside git"])
def test_other_checkouts_have_their_own_lock_and_backups(root, tmp_path, kind):
    other_root = tmp_path / "other"
    if kind == "linked worktree":
        run_git_command(root, "worktree", "add", "--detach", other_root)
    write_files(other_root, {"state.json": "uncommitted", **SHORT_TIMEOUT_SETTINGS})
    expected_tree = read_tree(other_root)
    with protect_checkout(root, "heal"), protect_checkout(other_root, "audit --harden") as session:
        with pytest.raises(InputError, match=f"harden` .pid {os.getpid()}"), protect_checkout(other_root, "apply"):
            pass
        run_logged_script(other_root, OVERWRITE_SCRIPT)
        run_restore_commands(" ".join(session.collect_notes()))
        assert read_tree(other_root) == expected_tree


@pytest.mark.parametrize(
    "arguments",
    [["heal", "--log", "run.log"], ["flaky", "run.log"], ["audit", "--harden"], ["apply", "--report", "../report"]],
    ids=lambda arguments: arguments[0],
)
def test_a_command_names_the_holder_of_the_lock_and_stops_at_its_time_budget(root, arguments):
    report = Report(created_at=datetime.now(UTC), framework="playwright", method="rehearsal")
    write_report(root.parent / "report", report, {}, b"")
    with protect_checkout(root, "heal"):
        result = run_healer(root, *arguments)
    assert result.returncode == 2
    assert f"still locked by `locator-healer heal` (pid {os.getpid()}" in result.stderr


@pytest.mark.parametrize("entry_point", [heal_checkout, analyze_flakes_in_checkout])
def test_entry_point_takes_the_lock_without_the_command_line(root, entry_point):
    with lock_checkout(root), pytest.raises(InputError, match="still locked by another process"):
        entry_point(HealOptions([], root))
