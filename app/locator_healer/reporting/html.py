"""Render `report.html`: a single file with embedded screenshots, no scripts and no network requests."""

import base64
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from rapidfuzz.distance import Postfix, Prefix

from locator_healer.core.outcomes import Outcome
from locator_healer.core.report import CONFIDENCE_BANDS, Report
from locator_healer.reporting import formatting
from locator_healer.reporting.code_change import get_code_change
from locator_healer.reporting.escape import escape_unprintable, split_code_spans


def render_html(
    report: Report, images: Mapping[str, bytes], report_directory: Path = formatting.DEFAULT_REPORT_DIRECTORY
) -> str:
    template = _get_environment().get_template("report.html.jinja")
    proposed, held = report.filter_edits(Outcome.PROPOSED), report.filter_edits(Outcome.HELD)
    return template.render(
        report=report, proposed=proposed, held=held, images=images, report_directory=report_directory
    )


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else escape_unprintable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(formatting=formatting, get_code_change=get_code_change)
    environment.filters.update(
        format_prose=_format_prose,
        mark_difference=_mark_difference,
        to_data_url=_to_data_url,
        get_band_class=_get_band_class,
    )
    return environment


def _format_prose(text: str) -> Markup:
    parts = split_code_spans(escape_unprintable(text))
    return Markup().join(Markup("<code>{}</code>").format(part) if is_code else part for part, is_code in parts)


def _mark_difference(code: str, other_code: str) -> Markup:
    """Return `code` as HTML, with the range of tokens that differs from `other_code` in a `<mark>`."""
    tokens, other_tokens = (
        re.findall(r"[^\W_]+|.", escape_unprintable(text), re.DOTALL) for text in (code, other_code)
    )
    start = Prefix.similarity(tokens, other_tokens)
    end = len(tokens) - Postfix.similarity(tokens[start:], other_tokens[start:])
    mark = Markup("<mark>{}</mark>").format("".join(tokens[start:end])) if start < end else ""
    return Markup().join([*tokens[:start], mark, *tokens[end:]])


def _to_data_url(png: bytes) -> Markup:
    return Markup(f"data:image/png;base64,{base64.b64encode(png).decode()}")


def _get_band_class(score: float) -> str:
    return f"band{sum(score < min_score for min_score, _ in CONFIDENCE_BANDS)}"
