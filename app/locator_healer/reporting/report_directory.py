"""Write the report directory, and read `report.json` from it."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic import ValidationError

from locator_healer.core.errors import InputError
from locator_healer.core.report import Report
from locator_healer.reporting.formatting import get_display_path
from locator_healer.reporting.html import render_html
from locator_healer.reporting.markdown import render_markdown

JSON_FILENAME = "report.json"
MARKDOWN_FILENAME = "report.md"
HTML_FILENAME = "report.html"
PATCH_FILENAME = "heal.patch"
REPORT_VERSION = Report.model_fields["version"].default
MAX_REPORT_BYTES = 64 * 2**20


def write_report(directory: Path, report: Report, images: Mapping[str, bytes], patch: bytes) -> None:
    """Write `report` to `directory`, replacing the files of a previous report and no others."""
    previous_files = list_previous_report_files(directory)
    display_path = get_display_path(directory)
    report_json = json.dumps(report.model_dump(mode="json"), indent=2, ensure_ascii=False) + "\n"
    # report.json is written first: if writing is interrupted, it identifies the other files as part of a report.
    files = {
        JSON_FILENAME: report_json.encode(errors="backslashreplace"),  # a page's text may hold half a surrogate pair
        **{name: images[name] for name in _iter_image_names(report) if name in images},
        PATCH_FILENAME: patch,
        MARKDOWN_FILENAME: render_markdown(report, display_path).encode(),
        HTML_FILENAME: render_html(report, images, display_path).encode(),
    }
    if not directory.exists():
        files[".gitignore"] = b"*\n"
    try:
        for path in previous_files:
            path.unlink(missing_ok=True)
        for name, content in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_bytes(content)
    except OSError as error:
        raise InputError(
            f"The report could not be written to {directory}: {error.strerror}. Choose another --out."
        ) from error


def list_previous_report_files(directory: Path) -> list[Path]:
    """Return the files in `directory` that a new report replaces.

    Raise InputError if they are not from a report. Call this before long-running work, to fail early.
    """
    for path in (directory, *directory.parents):
        if path.is_file():
            raise InputError(f"{path} is a file, so the report cannot be written to {directory}. Choose another --out.")
    paths = (directory / name for name in (PATCH_FILENAME, MARKDOWN_FILENAME, HTML_FILENAME, JSON_FILENAME))
    existing_paths = [path for path in paths if path.exists(follow_symlinks=False)]
    if not existing_paths:
        return []
    try:
        previous_report = load_report(directory)
    except InputError as error:
        raise InputError(
            f"{existing_paths[-1]} is not part of a report that this version of locator-healer wrote, "
            "and would be overwritten. Move it, or choose another --out."
        ) from error
    images = (directory / name for name in _iter_image_names(previous_report) if name.endswith(".png"))
    return [path for path in images if path.resolve().is_relative_to(directory.resolve())] + existing_paths


def load_report(path: Path) -> Report:
    """Read a report from `path`, which is `report.json` or its directory."""
    file = path / JSON_FILENAME if path.is_dir() else path
    try:
        with file.open("rb") as stream:
            return parse_report(stream.read(MAX_REPORT_BYTES + 1), str(file))
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}. Pass the directory that `heal` wrote.") from error


def parse_report(content: bytes, name: str = JSON_FILENAME) -> Report:
    if len(content) > MAX_REPORT_BYTES:
        raise InputError(f"{name} is larger than {MAX_REPORT_BYTES // 2**20} MiB, the limit for a report.")
    try:
        report_json = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON ({error}). Run `heal` again.") from error
    if not isinstance(report_json, dict) or "version" not in report_json:
        raise InputError(f"{name} is not a locator-healer report. Pass the report.json that `heal` wrote.")
    if report_json["version"] != REPORT_VERSION:
        raise InputError(
            f"{name} has version {report_json['version']!r}, and this locator-healer reads version {REPORT_VERSION}. "
            "Use the release that wrote it, or run `heal` again."
        )
    try:
        return Report.model_validate(report_json)
    except ValidationError as error:
        first_error = error.errors()[0]
        field_path = ".".join(map(str, first_error["loc"]))
        raise InputError(f"{name} is damaged at {field_path}: {first_error['msg']}. Run `heal` again.") from error


def _iter_image_names(report: Report) -> Iterator[str]:
    screenshots = [screenshot for edit in report.edits for screenshot in (edit.before, edit.after)]
    for screenshot in filter(None, [*screenshots, *(result.screenshot for result in report.results)]):
        yield from (screenshot.full, screenshot.public)
