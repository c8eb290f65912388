"""A real bare git repository."""

import os
import subprocess
import tempfile
from functools import cache

IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "GitHub"), ("EMAIL", "noreply@example.invalid"))
}


class GitCommandError(Exception):
    pass


class BareGitRepository:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True)
        self._refs = None
        self.object = cache(self.git)  # for commands whose answer depends on object ids alone
        self.git("init", "--quiet", "--bare", "--template=", "--initial-branch=main")

    def git(self, *arguments, stdin=None, **env):
        env = {"PATH": os.environ["PATH"], "GIT_DIR": str(self.path), **IDENTITY, **env}
        process = subprocess.run(["git", *arguments], input=stdin, env=env, capture_output=True, check=False)
        if process.returncode:
            raise GitCommandError(process.stderr.decode() or process.stdout.decode())
        return process.stdout

    def text(self, *arguments, **options):
        return self.git(*arguments, **options).decode().strip()

    @property
    def refs(self):
        if self._refs is None:
            output = self.text("for-each-ref", "--format=%(refname) %(objectname)")
            self._refs = dict(line.split() for line in output.splitlines())
        return self._refs

    def set_ref(self, ref, sha):
        self.git("update-ref", *([ref, sha] if sha else ["-d", ref]))
        self._refs = {name: value for name, value in {**self.refs, ref: sha}.items() if value}

    def fetch(self, source):
        self.git("fetch", "--quiet", str(source), "+refs/heads/*:refs/heads/*")
        self._refs = None

    def resolve(self, name):
        return self.refs.get(f"refs/heads/{name}", name)

    def write_blob(self, content):
        return self.object("hash-object", "-w", "--stdin", stdin=content).decode().strip()

    def write_tree(self, entries, base=None):
        """`entries` are (mode, sha, path); a sha of None deletes."""
        lines = "".join(f"{mode if sha else 0} {sha or '0' * 40}\t{path}\0" for mode, sha, path in entries)
        with tempfile.TemporaryDirectory() as temp_directory:
            index = {"GIT_INDEX_FILE": f"{temp_directory}/index"}
            if base:
                self.git("read-tree", base, **index)
            self.git("update-index", "-z", "--index-info", stdin=lines.encode(), **index)
            return self.text("write-tree", **index)

    def write_commit(self, tree, parents, message, author, date):
        flags = [part for parent in parents for part in ("-p", parent)]
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        return self.text("commit-tree", tree, *flags, stdin=message.encode(), GIT_AUTHOR_NAME=author, **dates)

    def is_ancestor(self, older, newer):
        return not self.object("rev-list", "-1", older, f"^{newer}")

    def compute_merge_tree(self, one, other):
        """None when they conflict."""
        try:
            return self.text("merge-tree", "--write-tree", one, other)
        except GitCommandError:
            return None
