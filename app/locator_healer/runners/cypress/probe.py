"""Bundles the browser part of the Cypress probe into one script."""

import json
from pathlib import Path

from locator_healer.runners.probe_messages import ProbeConfig

PRELOAD_SCRIPT = Path(__file__).parent / "js" / "node" / "preload.cjs"
_BROWSER_DIRECTORY = Path(__file__).parent / "js" / "browser"


def build_probe_script(config: ProbeConfig) -> str:
    """Return the script that is appended to both the support file and the spec. Only its first copy starts."""
    module_paths = [*_BROWSER_DIRECTORY.glob("*.cjs"), Path(__file__).parents[1] / "js" / "exchange.cjs"]
    sources_by_name = {path.name: path.read_text() for path in module_paths}
    loader_source = (_BROWSER_DIRECTORY / "module-loader.js").read_text().rstrip().removesuffix(";")
    return f"({loader_source})({json.dumps(sources_by_name)}, {json.dumps(config.to_json_value())});"
