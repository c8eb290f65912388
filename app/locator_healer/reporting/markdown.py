"""Render `report.md`. It links only to the public screenshots, so it is safe to share."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from locator_healer.core.outcomes import Outcome
from locator_healer.core.report import Edit, Report, ScreenshotPaths
from locator_healer.reporting import formatting
from locator_healer.reporting.code_change import get_code_change
from locator_healer.reporting.escape import (
    escape_markdown,
    escape_markdown_with_code,
    format_code_block,
    format_code_span,
    to_single_line,
)


def render_markdown(report: Report, directory: Path = formatting.DEFAULT_REPORT_DIRECTORY) -> str:
    blocks = [
        f"# {formatting.format_headline(report)}",
        formatting.format_run_statistics(report),
        _render_bullets(_render_origin(report)),
        *(f"> {escape_markdown_with_code(note)}" for note in report.notes),
        *_render_section("Proposed edits", _render_edits(report, Outcome.PROPOSED, directory)),
        *_render_section(
            "Held edits", [*_render_blocked_tests(report, directory), *_render_edits(report, Outcome.HELD, directory)]
        ),
        *_render_section(
            "Refused", (block for refusal in formatting.group_refusals(report) for block in _render_refusal(refusal))
        ),
        *_render_section("Tests", [_render_test_table(report)]),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _render_origin(report: Report) -> Iterator[str]:
    if report.commit:
        yield f"Commit: {format_code_span(report.commit[:12])}"
    if report.preview_url:
        yield f"Preview: {format_code_span(report.preview_url)}"


def _render_edits(report: Report, outcome: Outcome, directory: Path) -> Iterator[str]:
    for group in formatting.group_edits(report.filter_edits(outcome)):
        if group.title:
            yield f"### {escape_markdown_with_code(group.title)} ({len(group.edits)} edits)"
        for edit in group.edits:
            heading = "####" if group.title else "###"
            yield f"{heading} {format_code_span(edit.id)} in {format_code_span(str(edit.location))}"
            yield from _render_edit(edit, directory)


def _render_edit(edit: Edit, directory: Path) -> Iterator[str]:
    yield escape_markdown_with_code(edit.change)
    old_code, new_code = get_code_change(edit, edit.chosen_option)
    yield format_code_block(f"- {to_single_line(old_code)}\n+ {to_single_line(new_code)}", "diff")
    if edit.outcome is Outcome.HELD:
        explanation = escape_markdown_with_code(f"{edit.detail} {edit.reason.advice}")
        yield f"**Held** ({format_code_span(edit.reason)}). {explanation}"
        if edit.chosen_option.text_edits:
            yield format_code_block(formatting.format_apply_command([edit.id], directory), "sh")
    yield f"**Confidence {formatting.format_confidence(edit)}.**"
    yield _render_bullets(
        f"{name} {formatting.format_score(factor.score)}: {escape_markdown_with_code(factor.explanation)}"
        for name, factor in formatting.get_confidence_factors(edit.confidence).items()
    )
    yield f"**Verification.** {escape_markdown_with_code(formatting.describe_verification(edit))}"
    yield from _render_list("Failed in", (format_code_span(str(test)) for test in edit.tests))
    yield from _render_list("Evidence", map(escape_markdown_with_code, formatting.get_additional_evidence(edit)))
    yield from _render_list(
        "Also used in code that did not run", (format_code_span(str(location)) for location in edit.other_uses)
    )
    yield escape_markdown_with_code(edit.test_id_advice)
    if len(edit.options) > 1:
        command = formatting.format_apply_command([f"{edit.id}:2"], directory)
        yield f"**Options.** To apply option 2, run {format_code_span(command)}."
        yield "\n".join(
            f"{number}. {format_code_span(get_code_change(edit, option)[1])} "
            f"({formatting.describe_option(option, number)})"
            for number, option in enumerate(edit.options, 1)
        )
    yield f"{_render_image('Before', edit.before)} {_render_image('After', edit.after)}".strip()


def _render_blocked_tests(report: Report, directory: Path) -> Iterator[str]:
    for group in formatting.group_blocked_tests(report):
        command = formatting.format_apply_command(group.held_edit_ids, directory)
        yield f"Failing until you run {format_code_span(command)}. {group.verification_summary}"
        yield _render_bullets(format_code_span(str(test)) for test in group.tests)


def _render_refusal(refusal: formatting.RefusalGroup) -> Iterator[str]:
    result = refusal.result
    location = f" at {format_code_span(str(result.location))}" if result.location else ""
    yield f"### {format_code_span(result.reason)}{location}"
    yield escape_markdown_with_code(result.summary)
    yield f"**What to do.** {escape_markdown_with_code(result.advice)}"
    if result.locator:
        yield format_code_block(result.locator)
    yield from _render_list("Failed in", (format_code_span(str(test)) for test in refusal.tests))
    yield from _render_list("Evidence", map(escape_markdown_with_code, result.evidence))
    yield _render_image("The page", result.screenshot)


def _render_test_table(report: Report) -> str:
    if not report.results:
        return ""
    rows = ["| Test | Outcome | Reason | Edits |", "| --- | --- | --- | --- |"]
    for result in report.results:
        labels = " ".join(map(format_code_span, formatting.get_result_labels(result)))
        edit_ids = " ".join(format_code_span(edit_id, in_table=True) for edit_id in result.edits)
        rows.append(f"| {escape_markdown(str(result.test))} | {result.outcome} | {labels} | {edit_ids} |")
    return "\n".join(rows)


def _render_section(title: str, blocks: Iterable[str]) -> list[str]:
    content = list(filter(None, blocks))
    return [f"## {title}", *content] if content else []


def _render_list(title: str, items: Iterable[str]) -> list[str]:
    bullets = _render_bullets(items)
    return [f"**{title}**", bullets] if bullets else []


def _render_bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _render_image(title: str, screenshot: ScreenshotPaths | None) -> str:
    return f"![{title}]({quote(screenshot.public)})" if screenshot else ""
