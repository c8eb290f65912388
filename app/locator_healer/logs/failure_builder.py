"""Converts parsed tests into `Failure` values, with paths relative to the checkout."""

from locator_healer.core.redaction import Redactor
from locator_healer.logs.collector import ParsedAttempt, ParsedTest
from locator_healer.logs.model import Failure
from locator_healer.logs.paths import CheckoutPathResolver

_REDACTOR = Redactor()


def resolve_spec_path(test: ParsedTest, path_resolver: CheckoutPathResolver) -> str:
    """Return the spec path of `test`, never the guessed one: the test is later looked up by this path suffix."""
    return test.spec if test.guessed_spec_path else path_resolver.get_relative_path(test.spec, test.base_directory)


def _redact_locator(locator: str) -> str:
    return _REDACTOR.redact_text(locator) if _REDACTOR.contains_secret(locator) else locator


def build_failures(
    attempt: ParsedAttempt, test: ParsedTest, path_resolver: CheckoutPathResolver
) -> tuple[Failure, ...]:
    return tuple(
        Failure(
            framework=test.framework,
            test=test.titles[-1],
            file=path_resolver.get_relative_path(
                error.frames[0].file if error.frames else test.guessed_spec_path or test.spec, test.base_directory
            ),
            line=(error.frames[0].line or None) if error.frames else None,
            column=(error.frames[0].column or None) if error.frames else None,
            locator=error.locator and _redact_locator(error.locator),
            usage=error.usage,
            symptom=error.symptom,
            flaky=test.is_flaky,
            spec=resolve_spec_path(test, path_resolver),
            spec_line=test.spec_line,
            suites=test.titles[:-1],
            project=test.project,
            tags=test.tags,
            message=_REDACTOR.redact_text(error.message),
            language=test.language,
            attachments=attempt.attachments,
            in_hook=error.in_hook,
            browser=test.browser,
        )
        for error in attempt.errors
    )
