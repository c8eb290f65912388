"""Runs Node.js scripts under the undo log, and synchronizes with them through files."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

from locator_healer.runners import cleanup_process
from locator_healer.runners.processes import create_temp_directory, run_captured
from tests.support.projects import run_git_command, write_files

UNDO_LOG_PATH = Path(cleanup_process.__file__).parent / "js" / "undo-log.cjs"


def create_checkout(root, files):
    write_files(root, {"README.md": "committed", **files})
    run_git_command(root, "init", "--quiet")
    run_git_command(root, "add", "--all")
    run_git_command(root, "commit", "--quiet", "--message=Start")
    return root


def run_logged_script(root, script):
    """Run `script` as one run of a heal. In it, `shell(command)` writes as another process, such as an editor."""
    with create_temp_directory() as temporary_directory:
        source = f"""
        const fs = require('node:fs');
        const shell = (command) => require('node:child_process').execSync(command);
        const kill = () => process.kill(process.pid, 'SIGKILL');
        const installUndoLog = () => require({json.dumps(str(UNDO_LOG_PATH))})
          .logWrites({json.dumps(str(root))}, {json.dumps(str(temporary_directory))});
        {"" if "installUndoLog()" in script else "installUndoLog();"}
        (async () => {{ {script} }})();
        """
        result = run_captured(["node", "-e", source], root, os.environ, temporary_directory, time.monotonic() + 120)
    assert result.exit_status == (-9 if "kill()" in script else 0), result.output


def read_tree(root):
    """Return the mode and the content or link target of every path, without following symlinks."""
    tree = {}
    for parent, directory_names, file_names in root.walk():
        directory_names[:] = set(directory_names) - {".git"}
        for path in (parent / name for name in (*directory_names, *file_names)):
            content = path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
            tree[str(path.relative_to(root))] = (path.lstat().st_mode, content)
    return tree


def run_restore_commands(text):
    """Run the restore commands in the notes `text`, as a user would."""
    commands = re.findall(r"To restore its earlier content, run `([^`]+)`", text)
    assert commands, text
    for command in commands:
        subprocess.run(["bash", "-c", command], check=True)


def list_session_directories(root):
    return sorted((root / ".git").glob("locator-healer-*"))


def wait_until(condition, timeout_seconds=180):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, "timeout"
        time.sleep(0.05)
