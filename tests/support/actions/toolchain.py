"""A loopback mirror of the uv and Python archives that the Action downloads, built from the local installations."""

import hashlib
import json
import re
import shlex
import shutil
import sys
import sysconfig
import tarfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

from tests.support.projects import ROOT

UV_TARGET = "uv-x86_64-unknown-linux-gnu"


class SilentRequestHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def copy_action(output_directory):
    """Copies the files that the Action reads at run time, without bytecode."""
    for name in ("app", "scripts"):
        shutil.copytree(ROOT / name, output_directory / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("action.yml", "requirements.txt", "uv-checksums.txt", ".python-version"):
        shutil.copy(ROOT / name, output_directory)
    return output_directory


def write_archive(archive_path, sources_by_member):
    """Writes an uncompressed gzip archive and returns its SHA-256 digest."""
    archive_path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive_path, "w:gz", compresslevel=0, dereference=True) as archive:
        for member, source_path in sources_by_member.items():
            archive.add(source_path, member)
    return hashlib.sha256(archive_path.read_bytes()).hexdigest()


def publish_uv(mirror_directory, action_directory):
    """Archives the local uv under the pinned release's path, and pins its digest in `action_directory`."""
    checksums_path = action_directory / "uv-checksums.txt"
    asset = re.search(rf"\S+/{UV_TARGET}\.tar\.gz", checksums_path.read_text())[0]
    archive_path = mirror_directory / "astral-sh/uv/releases/download" / asset
    digest = write_archive(archive_path, {f"{UV_TARGET}/uv": Path(sys.executable).with_name("uv")})
    checksums_path.write_text(f"{digest}  {asset}\n")


def publish_python(mirror_directory, mirror_url):
    """Writes a download list for uv with one archive, whose executable delegates to the local interpreter."""
    major, minor, patch = sys.version_info[:3]
    name = f"python{major}.{minor}"
    executable_path = mirror_directory / name
    executable_path.write_text(f'#!/bin/sh\nexec {shlex.quote(str(Path(sys.executable).resolve()))} "$@"\n')
    executable_path.chmod(0o755)
    members = {f"python/bin/{name}": executable_path}
    # uv rewrites the paths in this module after extraction.
    for path in Path(sysconfig.get_path("stdlib")).glob("_sysconfigdata_*.py"):
        members[f"python/lib/{name}/{path.name}"] = path
    download = {
        "name": "cpython",
        "arch": {"family": "x86_64", "variant": None},
        "os": "linux",
        "libc": "gnu",
        "major": major,
        "minor": minor,
        "patch": patch,
        "url": f"{mirror_url}/python.tar.gz",
        "sha256": write_archive(mirror_directory / "python.tar.gz", members),
    }
    downloads = {f"cpython-{major}.{minor}.{patch}-linux-x86_64-gnu": download}
    (mirror_directory / "downloads.json").write_text(json.dumps(downloads))


@contextmanager
def serve_toolchain(directory):
    """Yields a copy of the Action that pins the mirror's uv, and the variables that select the mirror."""
    action_directory, mirror_directory = copy_action(directory / "action"), directory / "mirror"
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SilentRequestHandler, directory=mirror_directory)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        publish_uv(mirror_directory, action_directory)
        publish_python(mirror_directory, url)
        env = {"UV_INSTALLER_GITHUB_BASE_URL": url, "UV_PYTHON_DOWNLOADS_JSON_URL": f"{url}/downloads.json"}
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield SimpleNamespace(action_directory=action_directory, mirror_directory=mirror_directory, env=env)
        finally:
            server.shutdown()
