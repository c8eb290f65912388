"""Refuses the failures that the log alone shows are not locator breaks. A log can never prove a break."""

from locator_healer.core.outcomes import Reason
from locator_healer.logs.cypress_errors import LOAD_ERROR_TITLE
from locator_healer.logs.model import Failure
from locator_healer.repair.analysis import Refusal
from locator_healer.repair.policy import select_finding
from locator_healer.source.registry import LANGUAGES

_REFUSALS_BY_SYMPTOM = {
    "not_actionable": (Reason.NOT_ACTIONABLE, "The locator found its element, but it was hidden, disabled or covered."),
    "value_mismatch": (
        Reason.NOT_A_LOCATOR_BREAK,
        "The locator found its element, which has another value or state than the test expects.",
    ),
    "app_error": (Reason.ENVIRONMENT_FAILURE, "The application threw an error."),
    "network": (Reason.ENVIRONMENT_FAILURE, "A navigation or request failed."),
}


def reject_by_log(failure: Failure) -> Refusal | None:
    evidence = (f"The log says: {failure.message}",) if failure.message else ()
    refusals = []
    if failure.flaky:
        refusals.append(Refusal(Reason.FLAKY, "The test failed and then passed on a retry.", evidence))
    if failure.test == LOAD_ERROR_TITLE:
        refusals.append(Refusal(Reason.PAGE_NOT_REACHED, failure.to_run_error().description))
    if failure.language not in LANGUAGES:
        refusals.append(Refusal(Reason.UNSUPPORTED_LANGUAGE, "Tests written in Python cannot be healed yet.", evidence))
    if failure.rules_out_locator_break:
        refusals.append(Refusal(*_REFUSALS_BY_SYMPTOM[failure.symptom], evidence))
    return select_finding(refusals) if refusals else None
