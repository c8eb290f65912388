import json

from locator_healer.core.report import Report
from locator_healer.reporting.report_directory import load_report
from tests.support.projects import FIXTURES

VERSION_1_REPORT_PATH = FIXTURES / "reports" / "version-1.json"
REPORT = load_report(VERSION_1_REPORT_PATH)
"""Sets every field, but its sentences are not the product's. Snapshots use `GOLDEN_REPORT`."""
IMAGES = {
    f"images/{name}{suffix}.png": f"{name}{suffix}".encode()
    for name in ("3f9a1c2e-before", "3f9a1c2e-after", "c40e55d1-before", "refused-1")
    for suffix in ("", ".public")
}
GOLDEN_DIRECTORY = FIXTURES / "golden" / "reports" / "heal"
GOLDEN_REPORT = load_report(GOLDEN_DIRECTORY)
"""Written by a real `heal`."""
GOLDEN_IMAGES = {f"images/{path.name}": path.name.encode() for path in (GOLDEN_DIRECTORY / "images").iterdir()}
"""Each image's name replaces its bytes, to keep the HTML snapshot small."""
_NON_TEXT_FIELDS = {
    "created_at",
    "trigger",
    "framework",
    "method",
    "outcome",
    "reason",
    "strategy",
    "instability",
    "full",
    "public",
}


def build_report_with_text(text):
    """Return the sample report with `text` in every field that a page, a log or a user can fill."""

    def replace_strings(value):
        if isinstance(value, dict):
            return {key: item if key in _NON_TEXT_FIELDS else replace_strings(item) for key, item in value.items()}
        if isinstance(value, list):
            return [replace_strings(item) for item in value]
        return text if isinstance(value, str) else value

    return Report.model_validate(replace_strings(json.loads(VERSION_1_REPORT_PATH.read_bytes())))
