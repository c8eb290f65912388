"""One job: real shells for `run`, the steps of our action.yml, and stubs for GitHub's own actions."""

import io
import json
import re
import subprocess
import zipfile
from pathlib import Path

import yaml

from tests.support.actions.expressions import evaluate_condition, expand_expressions
from tests.support.actions.toolchain import serve_toolchain
from tests.support.projects import build_environment, run_git_command
from tests.support.review import zip_files


def parse_yaml(text):
    return yaml.load(text, yaml.BaseLoader)


def install_packages(directory):
    """Runs the Action's real, hash-pinned installation, and returns the directory that it would cache."""
    directory.mkdir(parents=True, exist_ok=True)
    with serve_toolchain(directory / "toolchain") as toolchain:
        env = build_environment(
            **toolchain.env,
            RUNNER_TEMP=str(directory),
            RUNNER_OS="Linux",
            RUNNER_ARCH="X64",
            MODE="review",  # a failed installation exits with a nonzero status in this mode
            GITHUB_OUTPUT=str(directory / "output"),
            GITHUB_STEP_SUMMARY=str(directory / "summary.md"),
        )
        for step in ("prepare", "install"):
            subprocess.run([toolchain.action_directory / "scripts/action-setup", step], env=env, check=True)
    return Path(_read_assignments(directory / "output")["packages"])


class SimulatedJob:
    def __init__(self, actions, run, name, definition, contexts, directory):
        self.actions, self.run, self.name, self.definition = actions, run, name, definition
        self.workspace, self.temp = directory / "work space", directory / "temp"
        for path in (self.workspace, self.temp):
            path.mkdir(parents=True)
        if actions.packages:  # an installation for each job would take minutes
            (self.temp / "locator-healer-packages").symlink_to(actions.packages)
        repo = actions.repo
        self.token = repo.github.token(permissions=definition["permissions"], repository=repo.name)
        github = {**contexts["github"], "token": self.token}
        self.contexts = {**contexts, "github": github, "runner": {"temp": str(self.temp)}, "secrets": {}}
        (self.temp / "event.json").write_text(json.dumps(github["event"]))
        self.env = build_environment(
            # Without a mirror in actions.env, a download of uv fails locally and contacts no host.
            **{"UV_INSTALLER_GITHUB_BASE_URL": (directory / "no-mirror").as_uri(), **actions.env},
            CI="true",
            GITHUB_API_URL=repo.github.api_url,
            GITHUB_SERVER_URL=repo.github.server_url,
            GITHUB_REPOSITORY=repo.name,
            GITHUB_EVENT_NAME=github["event_name"],
            GITHUB_EVENT_PATH=str(self.temp / "event.json"),
            GITHUB_RUN_ID=str(run["id"]),
            GITHUB_JOB=name,
            GITHUB_WORKSPACE=str(self.workspace),
            GITHUB_SHA=github["sha"],
            GITHUB_WORKFLOW_REF=f"{repo.name}/{run['path']}@refs/heads/main",
            GITHUB_STEP_SUMMARY=str(self.temp / "summary.md"),
            RUNNER_TEMP=str(self.temp),
            RUNNER_OS="Linux",
            RUNNER_ARCH="X64",
        )
        self.log = ""
        self.used_actions = []
        self.environments, self.steps, self.outputs = {}, {}, {}
        self.failed = False

    @property
    def summary(self):
        file = self.temp / "summary.md"
        return file.read_text() if file.exists() else ""

    def start(self):
        contexts = {**self.contexts, "steps": self.steps}
        self.failed = self._run_steps(
            self.definition["steps"], contexts, expand_expressions(self.definition.get("env", {}), contexts)
        )
        self.outputs = expand_expressions(self.definition.get("outputs", {}), contexts)
        return self

    def _run_steps(self, steps, contexts, inherited):
        failed = False
        for step in steps:
            outputs, outcome = {}, "skipped"
            if evaluate_condition(step.get("if"), contexts, failed):
                env = {**inherited, **expand_expressions(step.get("env", {}), contexts)}
                succeeded, outputs = (self._run_shell_step if "run" in step else self._run_action_step)(
                    step, contexts, env
                )
                outcome, failed = "success" if succeeded else "failure", failed or not succeeded
            contexts["steps"][step.get("id")] = {"outputs": outputs, "outcome": outcome}
        return failed

    def _run_shell_step(self, step, contexts, env):
        files = {name: self.temp / name for name in ("GITHUB_OUTPUT", "GITHUB_PATH")}
        for file in files.values():
            file.write_text("")
        self.environments[step.get("id")] = env = {
            **self.env,
            **env,
            **{name: str(item) for name, item in files.items()},
        }
        process = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", expand_expressions(step["run"], contexts)],
            cwd=self.workspace / expand_expressions(step.get("working-directory", "."), contexts),
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.log += f"##[group]Run {step['run'].splitlines()[0]}\n##[endgroup]\n{process.stdout}"
        if process.returncode:
            self.log += f"##[error]Process completed with exit code {process.returncode}.\n"
        self.env["PATH"] = ":".join([*files["GITHUB_PATH"].read_text().splitlines(), self.env["PATH"]])
        return not process.returncode, _read_assignments(files["GITHUB_OUTPUT"])

    def _run_action_step(self, step, contexts, env):
        name, inputs = step["uses"].partition("@")[0], expand_expressions(step.get("with", {}), contexts)
        self.used_actions.append(name)
        if not name.endswith("/locator-healer"):
            return True, getattr(self, "_simulate_" + re.sub(r"\W", "_", name.removeprefix("actions/")))(inputs) or {}
        action = parse_yaml((self.actions.action / "action.yml").read_text())
        assert inputs.keys() <= action["inputs"].keys()
        defaults = {
            name: expand_expressions(item.get("default", ""), contexts) for name, item in action["inputs"].items()
        }
        action_contexts = {**contexts, "inputs": defaults | inputs, "steps": {}}
        del action_contexts["secrets"], action_contexts["needs"]  # a composite action has neither
        failed = self._run_steps(
            action["runs"]["steps"], action_contexts, {**env, "GITHUB_ACTION_PATH": str(self.actions.action)}
        )
        return not failed, {
            name: expand_expressions(item["value"], action_contexts) for name, item in action["outputs"].items()
        }

    def _simulate_checkout(self, inputs):
        run_git_command(self.workspace, "clone", "--quiet", "--no-checkout", self.actions.repo.storage.path, ".")
        run_git_command(
            self.workspace, "checkout", "--quiet", "--detach", inputs.get("ref") or self.contexts["github"]["sha"]
        )

    def _simulate_cache_restore(self, inputs):
        return {"cache-hit": str(Path(inputs["path"]).exists()).lower(), "cache-primary-key": inputs["key"]}

    def _simulate_cache_save(self, inputs):
        assert inputs["key"] and Path(inputs["path"]).exists()

    def _simulate_setup_node(self, inputs):
        pass

    def _simulate_upload_artifact(self, inputs):
        directory = self.workspace / inputs["path"]
        files = {
            str(item.relative_to(directory)): item.read_bytes() for item in directory.rglob("[!.]*") if item.is_file()
        }
        self.actions.repo.add_artifact(self.run, inputs["name"], zip_files(files))

    def _simulate_download_artifact(self, inputs):
        (artifact,) = (item for item in self.run.artifacts if item["name"] == inputs["name"])
        zipfile.ZipFile(io.BytesIO(artifact["content"])).extractall(self.workspace / inputs["path"])


def _read_assignments(file):
    return dict(line.split("=", 1) for line in file.read_text().splitlines())
