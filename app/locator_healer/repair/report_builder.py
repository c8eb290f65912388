"""Converts decided edits into the report's edits, images and patch, with secrets redacted."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from locator_healer.browser.screenshots import ScreenshotImages
from locator_healer.core.locations import TextEdit
from locator_healer.core.outcomes import Outcome, Reason
from locator_healer.core.redaction import Redactor
from locator_healer.core.report import Confidence, Edit, EditOption, ScreenshotPaths
from locator_healer.locators.model import Dialect, Locator
from locator_healer.locators.stability import get_locator_strategy
from locator_healer.repair.context import RepairContext
from locator_healer.repair.model import PlannedEdit, PlannedOption
from locator_healer.repair.policy import DecidedEdit
from locator_healer.repair.verification import compute_edited_files
from locator_healer.source.files import SourceFiles
from locator_healer.source.patch import create_patch
from locator_healer.source.protocol import LocatorRewrite
from locator_healer.source.registry import format_locator

_SOURCE_LOCATION = re.compile(r"(?<=`)([^`\n]+\.[cm]?[jt]sx?:\d+)(?=`)")
_STYLE_DEPENDENT_STRATEGIES = ("class", "tag", "xpath")


class ReportBuilder:
    def __init__(self, files: SourceFiles, dialect: Dialect, context: RepairContext, redactor: Redactor) -> None:
        self.images: dict[str, bytes] = {}
        self._files = files
        self._dialect = dialect
        self._context = context
        self._redactor = redactor

    def build_edits(self, edits: Sequence[DecidedEdit]) -> tuple[Edit, ...]:
        """Return the report's edits in source order."""
        ids: dict[DecidedEdit, str] = {}
        for edit in sorted(edits, key=lambda edit: edit.plan.location):
            ids[edit] = self._compute_edit_id(edit.plan, used_ids=ids.values())
        return tuple(self._build_edit(edit, ids) for edit in ids)

    def add_screenshot(self, images: ScreenshotImages | None) -> ScreenshotPaths | None:
        if images is None:
            return None
        images = images.mask_secrets(self._redactor.secrets)
        name = f"images/{hashlib.sha256(images.full).hexdigest()[:12]}"
        paths = ScreenshotPaths(full=f"{name}.png", public=f"{name}-public.png")
        self.images |= {paths.full: images.full, paths.public: images.public}
        return paths

    def format_locator(self, locator: Locator) -> str:
        return self.redact_text(format_locator(locator, self._dialect))

    def redact_text(self, text: str) -> str:
        """Redact `text`, except in source locations: masking a word of a known path would reveal the secret."""
        parts = _SOURCE_LOCATION.split(text)
        return "".join(
            part
            if index % 2 and self._files.read_file(part.rpartition(":")[0]) is not None
            else self._redactor.redact_text(part)
            for index, part in enumerate(parts)
        )

    def compute_file_digests(self, edits: Iterable[Edit]) -> dict[str, str]:
        paths = sorted({text_edit.file for edit in edits for option in edit.options for text_edit in option.text_edits})
        return {path: hashlib.sha256(self._files.read_file(path) or b"").hexdigest() for path in paths}

    def build_patch(self, edits: Iterable[DecidedEdit]) -> bytes:
        """Return the patch of the proposed `edits`."""
        plans = (edit.plan for edit in edits if edit.decision.reason.outcome is Outcome.PROPOSED)
        edited = compute_edited_files((text_edit for plan in plans for text_edit in plan.text_edits), self._files)
        return create_patch({path: (self._files.read_file(path) or b"", content) for path, content in edited.items()})

    def _build_edit(self, decided_edit: DecidedEdit, ids: Mapping[DecidedEdit, str]) -> Edit:
        edit = decided_edit.plan
        reason = decided_edit.decision.reason
        match = edit.matches[0]
        chosen = edit.options[0]
        # The same-style suggestion shows what changed; a more stable one only shows how to find the element.
        described_suggestion = next(
            (suggestion for suggestion in match.suggestions if suggestion.is_same_style), chosen.suggestion
        )
        verification = None
        if facts := decided_edit.verification:
            required_ids = (ids[other] for other in ids if _requires_held_edit(decided_edit, other))
            verification = facts.summary.copy_with(required_held_edits=tuple(sorted(required_ids)))
        return Edit(
            id=ids[decided_edit],
            reason=reason,
            detail=self.redact_text(decided_edit.decision.message),
            location=edit.location,
            old_locator=self.format_locator(match.usage.locator),
            options=tuple(map(self._build_option, edit.options)),
            confidence=self._redact_confidence(edit.confidence),
            change=self.redact_text(described_suggestion.change_description),
            group=self.redact_text(" → ".join(described_suggestion.rename or ())),
            evidence=tuple(map(self.redact_text, match.match_result.evidence)),
            tests=() if reason is Reason.STALE_ABSENCE_CHECK else tuple(sorted(edit.tests)),
            verification=verification,
            before=self.add_screenshot(match.screenshot_before),
            after=self.add_screenshot(match.screenshot_after),
            test_id_advice=self._build_test_id_advice(edit),
            other_uses=edit.other_uses,
        )

    def _build_option(self, option: PlannedOption) -> EditOption:
        new = option.suggestion.locator
        return EditOption(
            locator=self.format_locator(new),
            strategy=get_locator_strategy(new, self._dialect),
            same_style=option.suggestion.is_same_style,
            text_edits=tuple(map(self._redact_context, option.text_edits)),
        )

    def _redact_context(self, text_edit: TextEdit) -> TextEdit:
        """Cut the line context of `text_edit` at the nearest secret: the rest of the line may be `, 'hunter2')`."""
        before, after = (
            side if not self._redactor.contains_secret(side) else self.redact_text(side).split("***")[end]
            for side, end in ((text_edit.before, -1), (text_edit.after, 0))
        )
        return replace(text_edit, before=before, after=after)

    def _redact_confidence(self, confidence: Confidence) -> Confidence:
        factors = {name: value for name, value in confidence if name != "score"}
        redacted_factors = {
            name: factor.copy_with(explanation=self.redact_text(factor.explanation)) for name, factor in factors.items()
        }
        return confidence.model_copy(update=redacted_factors)

    def _get_old_code(self, edit: PlannedEdit) -> str:
        rewrite = edit.options[0].rewrite
        return (
            rewrite.old_code
            if isinstance(rewrite, LocatorRewrite)
            else self.format_locator(edit.matches[0].usage.locator)
        )

    def _compute_edit_id(self, edit: PlannedEdit, used_ids: Iterable[str]) -> str:
        """Return an id that is stable across runs: equal locators in a file differ by occurrence index, not line."""
        occurrence_index = sum(
            (self._files.read_file(text_edit.file) or b"")[: text_edit.start].count(text_edit.old.encode())
            for text_edit in edit.text_edits[:1]
        )
        key = f"{edit.location.file}\n{self._get_old_code(edit)}\n{occurrence_index}"
        while (digest := hashlib.sha256(key.encode(errors="replace")).hexdigest()[:8]) in used_ids:
            key += "\n"
        return digest

    def _build_test_id_advice(self, edit: PlannedEdit) -> str:
        element = edit.matches[0].match_result.element
        strategy = get_locator_strategy(edit.options[0].suggestion.locator, self._dialect)
        if not element or strategy not in _STYLE_DEPENDENT_STRATEGIES:
            return ""
        location = self._context.find_in_application(element)
        location_text = f" at `{location}`" if location else ""
        attribute = self._dialect.test_id_attribute
        return f"The next restyle may break this again. Give the `<{element.tag}>`{location_text} a `{attribute}`."


def _requires_held_edit(edit: DecidedEdit, other: DecidedEdit) -> bool:
    """Return whether `other` is held, shares a test with `edit` and was applied when `edit` was verified."""
    return (
        other is not edit
        and other.decision.reason.outcome is Outcome.HELD
        and not other.plan.tests.isdisjoint(edit.plan.tests)
        and other.verification is not None
        and edit.verification is not None
        and edit.verification.applied_text_edits.issuperset(other.plan.text_edits)
    )
