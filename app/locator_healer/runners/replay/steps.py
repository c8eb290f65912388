"""The steps of a test in terms of Playwright's protocol, read from either a trace or a spec."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from locator_healer.browser.page import Page
from locator_healer.core.errors import InputError
from locator_healer.core.locations import SourceLocation, TestId
from locator_healer.core.redaction.candidates import find_typed_values
from locator_healer.locators.selectors import parse_selector
from locator_healer.runners.playwright.messages import build_usage, get_expected_texts, requires_single_match
from locator_healer.runners.protocol import LocatorFailure, LocatorUsage
from locator_healer.source.protocol import Codebase
from locator_healer.traces.model import Trace, TraceCall
from locator_healer.traces.paths import TracePathResolver

MAX_STEPS = 1000
REQUEST_METHOD = "APIRequestContext.fetch"

_PAGE_TARGETS = ("Frame", "Page")


@dataclass(frozen=True, slots=True)
class ReplayStep:
    method: str
    params: dict[str, Any] = field(default_factory=dict, repr=False)
    stack: tuple[SourceLocation, ...] = ()
    usage: LocatorUsage | None = None
    allows_multiple_matches: bool = False
    expected_texts: tuple[str, ...] = ()

    @classmethod
    def from_usage(cls, usage: LocatorUsage, method: str, params: dict[str, Any]) -> Self:
        expected_texts = get_expected_texts(method, params)
        return cls(method, params, usage.stack, usage, not requires_single_match(usage, method, params), expected_texts)

    @property
    def name(self) -> str:
        return f"`{self.method}`" + (f" at `{self.stack[0]}`" if self.stack else "")

    def accepts_match_count(self, match_count: int) -> bool:
        return match_count == 1 or (match_count > 1 and self.allows_multiple_matches)

    def to_locator_failure(
        self, page: Page, previous_steps: Sequence[ReplayStep], timeout: float, **fields: Any
    ) -> LocatorFailure:
        assert self.usage is not None
        usages = tuple(step.usage for step in previous_steps if step.usage)
        return LocatorFailure(
            self.usage,
            page,
            timeout,
            usages,
            expected_texts=self.expected_texts,
            typed_values=tuple(find_typed_values(("call", step.method, step.params) for step in previous_steps)),
            allows_multiple_matches=self.allows_multiple_matches,
            **fields,
        )


def read_traced_steps(
    trace: Trace, failed_call: TraceCall, test: TestId, path_resolver: TracePathResolver, codebase: Codebase
) -> list[ReplayStep]:
    """Return the steps up to and including `failed_call`, omitting those whose failure the test caught."""
    steps = []
    previous_calls = [call for call in trace.calls if call.start < failed_call.start and not call.failed]
    for call in (*previous_calls, failed_call):
        params, stack = dict(call.params), path_resolver.resolve_stack(trace, call)
        is_other_page = call.target in _PAGE_TARGETS and call.page not in ("", failed_call.page)
        target = "OtherPage" if is_other_page else call.target
        if call is not failed_call and (target not in _PAGE_TARGETS or not call.selector):
            steps.append(
                ReplayStep(call.method if target in _PAGE_TARGETS else f"{target}.{call.method}", params, stack)
            )
            continue
        links = codebase.find_links(stack, parse_selector(call.selector)) if call is failed_call and stack else None
        try:
            usage = build_usage(test, call.method, params, call.selector, stack, links or ())
            steps.append(ReplayStep.from_usage(usage, call.method, params))
        except KeyError, TypeError, AttributeError:
            raise InputError(f"A step in the trace {trace.path.name} is corrupt: upload it again.") from None
    return steps
