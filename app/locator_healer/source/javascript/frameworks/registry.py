"""The frameworks that the JavaScript analysis supports."""

from locator_healer.core.locations import Framework
from locator_healer.source.javascript.frameworks.cypress import CYPRESS
from locator_healer.source.javascript.frameworks.playwright import PLAYWRIGHT
from locator_healer.source.javascript.frameworks.protocol import FrameworkAnalysis

FRAMEWORKS: dict[Framework, FrameworkAnalysis] = {
    analysis.conventions.name: analysis for analysis in (CYPRESS, PLAYWRIGHT)
}


def detect_script_framework(code: bytes) -> Framework | None:
    """Return the first of `FRAMEWORKS` that `code` appears to use, or None."""
    return next((name for name, analysis in FRAMEWORKS.items() if analysis.conventions.code_pattern.search(code)), None)
