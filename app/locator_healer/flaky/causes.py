"""Diagnoses a flaky test from the differences between its passing and failing runs. Pure functions."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from locator_healer.baseline.storage import Fingerprint
from locator_healer.browser.request_filter import filter_relevant_requests, get_page_pattern
from locator_healer.core.observation import Element, NetworkActivity
from locator_healer.core.outcomes import Reason
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.flaky.instability import UnstableLocator, detect_instability
from locator_healer.flaky.samples import LocatorView, RunSample, StepKey, StepSample, get_match_key, strip_timestamps
from locator_healer.locators.model import Dialect
from locator_healer.locators.page_index import PageIndex
from locator_healer.matching.element_properties import quote_text
from locator_healer.repair.analysis import Refusal
from locator_healer.repair.environment import IssueSeverity, StepContext, find_network_issues

UnstableSteps = dict[StepKey, UnstableLocator]

MIN_SAMPLE_COUNT = 2
"""The number of runs that must show the same behavior. A single run could be chance."""
_MIN_OBSERVED_PASSES = 12
"""With fewer passing observed runs, a test that is flaky for another reason may have passed by chance."""
_MIN_FAILURES_AFTER_FIRST_PASS = 7


def diagnose_from_pages(samples: Sequence[RunSample], dialect: Dialect) -> UnstableSteps | Refusal | None:
    """Diagnose from the observed steps of `samples`. Return None if their pages do not explain the failures."""
    passing = [sample for sample in samples if sample.passed]
    diagnoses = [_diagnose_failed_run(sample, passing, dialect) for sample in samples if not sample.passed]
    locator_diagnoses = [diagnosis for diagnosis in diagnoses if isinstance(diagnosis, dict)]
    # A test may have two causes, but a locator that explains only a minority of its failures is not repaired.
    if not locator_diagnoses or len(locator_diagnoses) * 2 < len(diagnoses):
        return next((diagnosis for diagnosis in diagnoses if isinstance(diagnosis, Refusal)), None)
    unstable_steps: UnstableSteps = {}
    for diagnosis in locator_diagnoses:
        for key, instability in diagnosis.items():
            unstable_steps[key] = (
                replace(unstable_steps[key], failing=unstable_steps[key].failing + instability.failing)
                if key in unstable_steps
                else instability
            )
    return unstable_steps


def diagnose_from_timing(observed_runs: Sequence[RunSample], plain_runs: Sequence[RunSample]) -> Refusal | None:
    """Return a refusal for a network issue, or for a race: a failure that disappears on a settled page."""
    failed = [sample for sample in plain_runs if not sample.passed]
    for sample in failed:
        if refusal := _diagnose_network(sample.attempt.network_activity):
            return refusal
    if not observed_runs or not all(sample.passed for sample in observed_runs):
        return None
    early_step = find_early_step(observed_runs)
    if not failed or not (
        early_step or (len(failed) >= MIN_SAMPLE_COUNT and len(observed_runs) >= _MIN_OBSERVED_PASSES)
    ):
        return None
    message = (
        f"The test failed {len(failed)} of {len(plain_runs)} runs at normal speed, "
        f"and none of {len(observed_runs)} in which each step waited for the page to settle."
    )
    evidence = ("The page was still changing what this locator matches when the step was due.",) if early_step else ()
    return Refusal(
        Reason.TIMING_RACE,
        message,
        (*evidence, *_describe_first_error(failed)),
        early_step.usage if early_step else None,
    )


def find_early_step(samples: Sequence[RunSample]) -> StepSample | None:
    return next((step for sample in samples for step in sample.steps.values() if step.timing == "early"), None)


def diagnose_from_run_order(samples: Sequence[RunSample]) -> Refusal:
    """Diagnose a test whose pages and timing explain nothing. `samples` must be in execution order."""
    failed = [sample for sample in samples if not sample.passed]
    if not failed:
        message = f"The test passed all {len(samples)} runs here. Pass the failed run's traces with `--artifacts`."
        return Refusal(Reason.CAUSE_UNKNOWN, message)
    if len(failed) == len(samples):
        message = f"The test failed all {len(samples)} runs here, so it is no longer flaky. Run `locator-healer heal`."
        return Refusal(Reason.CAUSE_UNKNOWN, message, _describe_first_error(failed))
    if samples[0].passed and len(failed) == len(samples) - 1 >= _MIN_FAILURES_AFTER_FIRST_PASS:
        message = f"The test passed once and then failed {len(failed)} times, so data left by one run breaks the next."
        return Refusal(Reason.SHARED_DATA, message, _describe_first_error(failed))
    message = (
        f"The test failed {len(failed)} of {len(samples)} runs, and no locator, request, data or race explains it."
    )
    return Refusal(Reason.CAUSE_UNKNOWN, message, _describe_first_error(failed))


def _diagnose_failed_run(
    sample: RunSample, passing: Sequence[RunSample], dialect: Dialect
) -> UnstableSteps | Refusal | None:
    """Diagnose `sample` by its first step that differs from `passing`, since later differences may be consequences."""
    differing_steps: list[tuple[StepSample, list[LocatorView]]] = []
    for key, step in sample.steps.items():
        passing_views = _get_consistent_views(key, passing)
        is_missing = step.timing == "late" or (passing_views and not step.view.refs)
        if is_missing and (refusal := _diagnose_network(step.network_activity)):
            return replace(refusal, usage=step.usage)
        if step.timing == "late":
            return Refusal(
                Reason.TIMING_RACE, "The element sometimes appears after the step's timeout.", usage=step.usage
            )
        if not passing_views or _get_view_key(step.view) in map(_get_view_key, passing_views):
            continue
        expected = passing_views[0].first
        if (
            step.view.refs
            and expected
            and (refusal := _diagnose_row_data(step, passing_views, _create_row_element_filter(expected)))
        ):
            return refusal
        if _is_comparable(step, passing_views) and (
            instability := detect_instability(step.usage, step.view, passing_views)
        ):
            if instability.kind == "varying-order" and step.timing == "unsettled":
                message = "The order differs between the traces, but the page may still have been sorting."
                return Refusal(Reason.FLAKY, message, usage=step.usage)
            return {key: instability} | dict(_find_later_instabilities(key, instability, passing, dialect))
        differing_steps.append((step, passing_views))
        if step.usage.kind == UsageKind.ACTION:
            break
    refusals = (_diagnose_row_data(step, passing_views, lambda _: True) for step, passing_views in differing_steps)
    return _diagnose_network(sample.attempt.network_activity) or next(filter(None, refusals), None)


def _get_consistent_views(key: StepKey, passing: Sequence[RunSample]) -> list[LocatorView]:
    """Return the views of the step `key` in the `passing` runs, or none if they match different elements."""
    views = [sample.steps[key].view for sample in passing if key in sample.steps]
    return views if len({_get_view_key(view)[1] for view in views}) == 1 else []


def _get_view_key(view: LocatorView) -> tuple[int, object]:
    return get_match_key(len(view.refs), view.first)


def _is_comparable(step: StepSample, passing_views: Sequence[LocatorView]) -> bool:
    """Return whether `step` is on the same page as `passing_views` and that page has finished loading."""
    network_activity = step.view.page.network_activity
    is_loading = any(
        request.pending and not _is_pending_when_passing(request.url, passing_views)
        for request in filter_relevant_requests(network_activity)
    )
    return (
        get_page_pattern(network_activity.url) == get_page_pattern(passing_views[0].page.network_activity.url)
        and not is_loading
    )


def _is_pending_when_passing(url: str, passing_views: Sequence[LocatorView]) -> bool:
    return any(
        request.pending and get_page_pattern(request.url) == get_page_pattern(url)
        for view in passing_views
        for request in view.page.network_activity.requests
    )


def _find_later_instabilities(
    key: StepKey, instability: UnstableLocator, passing: Sequence[RunSample], dialect: Dialect
) -> Iterator[tuple[StepKey, UnstableLocator]]:
    """Yield later steps with the same kind of instability, which the failing run did not reach.

    When one generated id of a form has shifted, the following ids have shifted too.
    """
    page = instability.failing[0].page
    page_index = PageIndex(page.elements, dialect)
    steps = list(next(sample for sample in passing if key in sample.steps).steps.items())
    for later_key, step in steps[[step_key for step_key, _ in steps].index(key) + 1 :]:
        locator = step.usage.locator
        passing_views = _get_consistent_views(later_key, passing)
        if not passing_views or locator.frame != instability.usage.locator.frame:
            continue
        if get_page_pattern(passing_views[0].page.network_activity.url) != get_page_pattern(page.network_activity.url):
            return
        elements = [
            page.elements[element_index]
            for element_index in page_index.find_by_steps(locator.steps[len(locator.frame.steps) :])
        ]
        view = LocatorView(
            page, tuple(element.ref for element in elements), Fingerprint(elements[0]) if elements else None
        )
        if (other := detect_instability(step.usage, view, passing_views)) and other.kind == instability.kind:
            yield later_key, other


def _create_row_element_filter(expected: Fingerprint) -> Callable[[Element], bool]:
    expected_element = expected.element
    return lambda element: (
        bool(expected_element.row_text) and (element.tag, element.role) == (expected_element.tag, expected_element.role)
    )


def _diagnose_row_data(
    step: StepSample, passing_views: Sequence[LocatorView], is_included: Callable[[Element], bool]
) -> Refusal | None:
    """Return a refusal if the page's rows differ from those of the passing runs.

    An empty list has probably not rendered yet, and a list that differs in every run is no evidence.
    """
    failing_rows, passing_rows, *others = (_count_rows(view, is_included) for view in (step.view, *passing_views))
    if (
        not failing_rows
        or not passing_rows
        or failing_rows == passing_rows
        or any(other != passing_rows for other in others)
    ):
        return None
    differences = {"failing": failing_rows - passing_rows, "passing": passing_rows - failing_rows}
    evidence = (
        f"Only when {run_kind}: {', '.join(map(quote_text, [*rows][:3]))}."
        for run_kind, rows in differences.items()
        if rows
    )
    return Refusal(
        Reason.SHARED_DATA, "The page shows different data when the test fails.", tuple(evidence), step.usage
    )


def _count_rows(view: LocatorView, is_included: Callable[[Element], bool]) -> Counter[str]:
    visible_elements = (element for element in view.page.elements if element.visible and is_included(element))
    return Counter(
        strip_timestamps(text)
        for element in visible_elements
        if (text := element.text if _is_row(element) else element.row_text)
    )


def _is_row(element: Element) -> bool:
    return element.role in ("row", "listitem", "article")


def _diagnose_network(network_activity: NetworkActivity | None) -> Refusal | None:
    issues = find_network_issues(network_activity, StepContext()) if network_activity else []
    if not network_activity or not issues or issues[0].severity is IssueSeverity.MINOR:
        return None
    completed_activity = replace(
        network_activity, requests=tuple(request for request in network_activity.requests if not request.pending)
    )
    is_slow = issues[0] not in find_network_issues(completed_activity, StepContext())
    return Refusal(Reason.SLOW_BACK_END if is_slow else issues[0].reason, issues[0].message)


def _describe_first_error(failed: Sequence[RunSample]) -> tuple[str, ...]:
    error = next((sample.attempt.error for sample in failed if sample.attempt.error), "")
    return (f"It fails with `{error.splitlines()[0][:300]}`.",) if error else ()
