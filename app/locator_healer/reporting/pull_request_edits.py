"""Render the table rows and sections for the edits and refusals in a pull request."""

import re
from collections.abc import Iterator, Mapping, Sequence
from html import escape

from locator_healer.core.locations import SourceLocation, TestId
from locator_healer.core.report import Edit, FailureResult, Report
from locator_healer.reporting import formatting
from locator_healer.reporting.code_change import expand_text_edit, get_code_change
from locator_healer.reporting.escape import (
    escape_markdown,
    escape_markdown_with_code,
    format_code_block,
    format_code_span,
    split_code_spans,
)
from locator_healer.review.state import Proposal, ProposalEntry, get_screenshot_paths

SCREENSHOTS_START_MARKER, SCREENSHOTS_END_MARKER = "<!-- pictures -->", "<!-- /pictures -->"
MAX_LIST_ITEMS = 5

_CI_STATUS_LABELS = {
    None: "not yet:<br>awaits CI",
    "passed": "✓ passed in CI",
    "failed": "✗ failed in CI",
    "fails-further-on": "not yet: its test fails at a later step",
    "not-run": "not yet: CI did not run its test",
}
_METHOD_NOTES = {
    "rehearsal": "",
    "replay": "The edit is based on a replay of the test's steps on the preview.",
    "snapshot": "The edit is based on the page snapshot in the run's trace.",
}


def truncate_text(text: str, max_length: int = 160) -> str:
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"


def render_edit_table(entries: Sequence[ProposalEntry], max_rows: int, *, numbered: bool = True) -> str:
    """Render up to `max_rows` of `entries`, which are either all held or all committed."""
    last_heading = "Why held" if entries[0].is_held else "Verified"
    lines = [f"| Edit | Old → new locator | Confidence | {last_heading} |", "| --- | --- | --- | --- |"]
    for entry in entries[:max_rows]:
        edit, location = entry.edit, entry.edit.location
        location_cell = _format_code_cell(f"{location.file.rpartition('/')[2]}:{location.line}")
        change = "<br>→ ".join(map(_format_code_cell, get_code_change(edit, entry.option)))
        number = f"**{entry.number}**<br>" if numbered else ""
        lines.append(f"| {number}{location_cell} | {change} | {_format_confidence(entry)} | {_format_status(entry)} |")
    return "\n".join(lines) + _format_overflow(len(entries) - max_rows, "edit")


def render_edit_section(
    entry: ProposalEntry, proposal: Proposal, screenshot_urls: Mapping[str, str], *, expanded: bool = False
) -> str:
    opening_tag = "<details open>" if expanded else "<details>"
    summary = f"{opening_tag}<summary><b>Edit {entry.number}</b>: {_escape_summary(entry.edit.change)}</summary>"
    parts = [
        summary,
        _render_screenshots(entry, screenshot_urls),
        "\n".join(f"- {fact}" for fact in _render_facts(entry, proposal)),
    ]
    return "\n\n".join(filter(None, [*parts, _render_options(entry), _render_diff(entry), "</details>"]))


def render_refusals(results: Sequence[FailureResult], max_count: int) -> str:
    groups = formatting.group_refusals(Report.model_construct(results=tuple(results)))  # type: ignore[call-arg]
    lines = []
    for refusal in groups[:max_count]:
        result = refusal.result
        lines.append(f"- **{_format_test_titles(refusal.tests, 2)}**: {_format_text(result.summary)}")
        if result.evidence:
            lines.append(f"  - Evidence: {' '.join(_format_text(line) for line in result.evidence[:MAX_LIST_ITEMS])}")
        lines.append(f"  - {_format_text(result.advice)} (`{result.reason}`{_format_location_suffix(result.location)})")
    return "\n".join(lines) + _format_overflow(len(groups) - max_count, "finding")


def _format_confidence(entry: ProposalEntry) -> str:
    confidence = entry.edit.confidence
    advice = formatting.get_confidence_advice(confidence, is_held=entry.is_held)
    return f"**{formatting.format_score(confidence.score)}**<br>{advice}"


def _format_status(entry: ProposalEntry) -> str:
    if entry.is_held:
        return f"`{entry.hold.reason}`"
    verification = entry.edit.verification
    if entry.needs_ci:
        status = _CI_STATUS_LABELS[entry.ci_verdict]
    elif verification is None:
        status = "✓"
    elif verification.newly_passing:
        status = f"✓ {formatting.format_count(len(verification.newly_passing), 'test')}<br>now passing"
    else:  # the tests of a flaky or fragile locator already passed
        status = f"✓ {formatting.format_count(len(verification.still_passing), 'test')}<br>still passing"
    return f"{status}<br>accepted by `{entry.accepted_by}`" if entry.accepted_by else status


def _render_facts(entry: ProposalEntry, proposal: Proposal) -> Iterator[str]:
    edit = entry.edit
    if entry.is_held:
        yield f"**Held**: {_format_text(entry.hold.detail)} {escape_markdown_with_code(entry.hold.reason.advice)}"
    if edit.tests:
        yield f"**Broke**: {_format_test_titles(edit.tests, MAX_LIST_ITEMS)}"
    factors = formatting.get_confidence_factors(edit.confidence).items()
    yield from (
        f"**{name}** {formatting.format_score(factor.score)}: {_format_text(factor.explanation)}"
        for name, factor in factors
    )
    yield f"**Verification**: {_describe_verification(entry, proposal)}"
    explanations = {factor.explanation for _, factor in factors}
    if evidence := [line for line in edit.evidence if not any(line in explanation for explanation in explanations)]:
        yield f"**Evidence**: {' '.join(_format_text(line) for line in evidence[:MAX_LIST_ITEMS])}"
    group_numbers = [
        str(other.number) for other in proposal.held_entries if edit.group and other.edit.group == edit.group
    ]
    if entry.is_held and group_numbers[1:]:
        yield f"**One rename** explains edits {', '.join(group_numbers[:20])}: `/heal accept group {entry.number}`"
    if edit.other_uses:
        locations = "".join(map(_format_location_suffix, edit.other_uses[:MAX_LIST_ITEMS]))
        yield f"**Also used** in code that did not run{locations}"
    if edit.test_id_advice:
        yield _format_text(edit.test_id_advice)


def _describe_verification(entry: ProposalEntry, proposal: Proposal) -> str:
    if entry.needs_ci and entry.ci_verdict == "passed":
        return f"Its tests passed in this pull request's CI on {escape_markdown(proposal.ci_verdict_key[:7])}."
    if entry.option_index:
        return "The tests have not been run with this option."
    description = formatting.describe_verification(_replace_ids_with_numbers(entry.edit, proposal))
    return f"{_format_text(description)} {_METHOD_NOTES[entry.method]}"


def _replace_ids_with_numbers(edit: Edit, proposal: Proposal) -> Edit:
    """Return `edit` with the ids of its required held edits replaced by their numbers in `proposal`."""
    if edit.verification is None:
        return edit
    required_ids = set(edit.verification.required_held_edits) - {edit.id}
    edit_numbers = tuple(f"edit {entry.number}" for entry in proposal.entries if entry.edit.id in required_ids)
    return edit.copy_with(verification=edit.verification.copy_with(required_held_edits=edit_numbers))


def _render_options(entry: ProposalEntry) -> str:
    if len(entry.edit.options) == 1:
        return ""
    lines = [f"Options for the same element (`/heal pick {entry.number} 2` selects option 2):", ""]
    if entry.edit.reason == "conflicting-edits":
        lines[0] = f"Options, which may find different elements (`/heal pick {entry.number} 2` selects option 2):"
    for index, option in enumerate(entry.edit.options[:10]):
        traits = formatting.describe_option(option, index + 1, entry.option_index + 1)
        new_code = get_code_change(entry.edit, option)[1]
        lines.append(f"{index + 1}. {format_code_span(truncate_text(new_code, 300))} ({traits})")
    return "\n".join(lines)


def _render_diff(entry: ProposalEntry) -> str:
    """Render the diff of a held edit. The rest of each line is omitted, because it may contain a password."""
    if not entry.is_held or not entry.option.text_edits:
        return ""
    lines = [
        f"{sign} {truncate_text(code, 300)}"
        for text_edit in entry.option.text_edits[:MAX_LIST_ITEMS]
        for sign, code in zip("-+", expand_text_edit(text_edit), strict=True)
    ]
    return format_code_block("\n".join(lines), "diff")


def _render_screenshots(entry: ProposalEntry, screenshot_urls: Mapping[str, str]) -> str:
    """Render the screenshots of `entry`. Each is also a link, because a private repository's images may not load
    inline.
    """
    urls = {name: screenshot_urls[name] for name in get_screenshot_paths(entry) if name in screenshot_urls}
    if not urls:
        return ""
    captions = ["At the failing step" if name.endswith("before.png") else "After the healed step" for name in urls]
    images = [
        f'<a href="{escape(url)}"><img src="{escape(url)}" alt="{caption}" width="360"></a>'
        for caption, url in zip(captions, urls.values(), strict=True)
    ]
    rows = (captions, ["---"] * len(urls), images)
    return "\n".join(
        [SCREENSHOTS_START_MARKER, "", *(f"| {' | '.join(row)} |" for row in rows), "", SCREENSHOTS_END_MARKER]
    )


def _escape_summary(text: str) -> str:
    """Escape `text` for an HTML block, with entities instead of Markdown's backslashes. GitHub links nothing in
    `<code>`.
    """
    html = []
    for part, is_code in split_code_spans(truncate_text(text, 200)):
        unlinked = part.replace(part.strip(), re.sub(r"\\(.)", r"\1", escape_markdown(part)), 1)
        html.append(f"<code>{escape(part)}</code>" if is_code else escape(unlinked))
    return "".join(html)


def _format_test_titles(tests: Sequence[TestId], max_count: int) -> str:
    titles = list(dict.fromkeys(escape_markdown(truncate_text(test.title)) or "untitled" for test in tests))
    return "; ".join(titles[:max_count]) + (f" and {len(titles) - max_count} more" if titles[max_count:] else "")


def _format_text(text: str) -> str:
    return escape_markdown_with_code(truncate_text(text, 500))


def _format_code_cell(code: str) -> str:
    return format_code_span(truncate_text(code), in_table=True)


def _format_location_suffix(location: SourceLocation | None) -> str:
    return f", {format_code_span(truncate_text(str(location)))}" if location else ""


def _format_overflow(count: int, noun: str) -> str:
    if count <= 0:
        return ""
    return f"\n\n…and {formatting.format_count(count, f'more {noun}')}, listed in the run's report."
