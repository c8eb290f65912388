"""Each case starts from a healthy page and changes one fact."""

import pytest

from locator_healer.core.observation import Element, NetworkActivity, Observation, PageError, Request
from locator_healer.core.outcomes import Reason
from locator_healer.repair.environment import IssueSeverity, StepContext, find_environment_issues

ORIGIN = "https://shop.example"
PASSWORD_FIELD = Element(1, None, "input", {"type": "password"})


def create_request(path, kind="fetch", *, method="GET", age=2.0, **outcome):
    return Request(method, ORIGIN + path if path.startswith("/") else path, kind, age, **(outcome or {"status": 200}))


def find_issues(
    *requests, errors=(), elements=(), current_path="/orders", navigation=(), title="Orders", **step_context
):
    documents = navigation or (create_request("/orders", "document", age=5),)
    network_activity = NetworkActivity(ORIGIN + current_path, (*documents, *requests), errors)
    return find_environment_issues(
        Observation(network_activity, title, elements), StepContext(**{"since_last_action": 5.0, **step_context})
    )


def test_healthy_page_has_no_issue():
    assert find_issues(create_request("/api/orders")) == []


@pytest.mark.parametrize(
    ("outcome", "expected_text"),
    [
        ({"status": 503}, "answered 503"),
        ({"failure": "net::ERR_FAILED"}, "ERR_FAILED"),
        ({"pending": True}, "unanswered"),
    ],
)
def test_failed_same_site_request_is_reported_without_query(outcome, expected_text):
    (issue,) = find_issues(create_request("/auth?token=hunter2", method="POST", **outcome))
    assert (issue.reason, issue.severity) == (Reason.ENVIRONMENT_FAILURE, IssueSeverity.BLOCKING)
    assert "`POST /auth`" in issue.message
    assert expected_text in issue.message


@pytest.mark.parametrize(
    "irrelevant_request",
    [
        create_request("/favicon.ico", "other", status=404),
        create_request("/logo.png", "image", status=500),
        create_request("/api/analytics/event", method="POST", status=500),
        create_request("https://www.google-analytics.example/g/collect", failure="net::ERR_FAILED"),
        create_request("/api/search", failure="net::ERR_ABORTED"),
        create_request("/socket.io/", pending=True),
        create_request("/api/stats", pending=True, age=0.2),
        create_request("/api/of-the-page-before", status=500, age=9),
    ],
    ids=lambda irrelevant_request: irrelevant_request.url,
)
def test_irrelevant_request_is_ignored(irrelevant_request):
    assert find_issues(irrelevant_request) == []


def test_analytics_request_counts_on_analytics_page():
    navigation = (create_request("/analytics", "document", age=5),)
    assert (
        find_issues(create_request("/api/analytics", status=500), current_path="/analytics", navigation=navigation)[
            0
        ].severity
        == IssueSeverity.BLOCKING
    )


def test_successful_retry_clears_failed_request():
    assert find_issues(create_request("/api/orders", age=3, status=500), create_request("/api/orders", age=2)) == []


def test_failure_before_last_action_has_lower_severity():
    assert (
        find_issues(create_request("/api/offers", age=4, status=500), since_last_action=1)[0].severity
        == IssueSeverity.MAJOR
    )


def test_third_party_script_has_lowest_severity():
    assert (
        find_issues(create_request("https://chat.test/widget.js", "script", status=500))[0].severity
        == IssueSeverity.MINOR
    )


def test_api_on_sibling_subdomain_is_same_site():
    assert (
        find_issues(create_request("https://api.shop.example/orders", status=500))[0].severity == IssueSeverity.BLOCKING
    )


def test_error_status_of_document_cannot_be_overridden():
    assert (
        find_issues(navigation=(create_request("/orders", "document", status=502),))[0].severity
        == IssueSeverity.BLOCKING
    )


def test_error_heading_is_detected_with_status_200():
    (issue,) = find_issues(elements=(Element(1, None, "h1", text="Oops, something went wrong"),))
    assert "something went wrong" in issue.message


def test_number_in_heading_is_not_an_error():
    assert find_issues(elements=(Element(1, None, "h1", text="Order 404 of 500"),)) == []


def test_uncaught_exception_counts_unless_harmless():
    assert find_issues(errors=(PageError("orders is undefined", 1),))[0].severity == IssueSeverity.CRITICAL
    assert find_issues(errors=(PageError("ResizeObserver loop limit exceeded", 1),)) == []


def create_redirect(target_path):
    return create_request("/orders", "document", age=5, status=302), Request(
        "GET", ORIGIN + target_path, "document", 4.9, False, 200, "", ORIGIN
    )


def test_redirect_to_sign_in_form_is_lost_session():
    (issue,) = find_issues(
        navigation=create_redirect("/login"),
        current_path="/login",
        elements=(PASSWORD_FIELD,),
        context_text="lists orders",
    )
    assert (issue.reason, issue.severity) == (Reason.LOST_SESSION, IssueSeverity.BLOCKING)


def test_sign_in_form_after_401_is_lost_session():
    issue = find_issues(
        create_request("/api/orders", status=401), elements=(PASSWORD_FIELD,), context_text="lists orders"
    )[0]
    assert (issue.reason, issue.severity) == (Reason.LOST_SESSION, IssueSeverity.BLOCKING)


def test_sign_in_form_is_expected_in_sign_in_test():
    assert (
        find_issues(
            navigation=create_redirect("/login"),
            current_path="/login",
            elements=(PASSWORD_FIELD,),
            context_text="logs in",
        )
        == []
    )


def test_requested_sign_in_form_has_lower_severity():
    navigation = (create_request("/login", "document", age=5),)
    assert (
        find_issues(navigation=navigation, current_path="/login", elements=(PASSWORD_FIELD,), context_text="orders")[
            0
        ].severity
        == IssueSeverity.MODERATE
    )


def test_redirect_is_unexpected_page_unless_it_adds_locale():
    assert (
        find_issues(navigation=create_redirect("/welcome"), current_path="/welcome")[0].reason is Reason.UNEXPECTED_PAGE
    )
    assert find_issues(navigation=create_redirect("/en/orders"), current_path="/en/orders") == []


def test_redirect_cannot_be_overridden_unless_baseline_has_it():
    assert (
        find_issues(navigation=create_redirect("/welcome"), current_path="/welcome")[0].severity
        == IssueSeverity.BLOCKING
    )
    assert find_issues(navigation=create_redirect("/welcome"), current_path="/welcome", baseline_path="/welcome") == []


def test_third_party_update_check_has_lower_severity_than_cross_site_api():
    dns_failure = {"failure": "net::ERR_NAME_NOT_RESOLVED"}
    assert (
        find_issues(create_request("https://releases.test/latest.txt", **dns_failure))[0].severity
        == IssueSeverity.MINOR
    )
    assert (
        find_issues(create_request("https://api.elsewhere.test/orders", **dns_failure))[0].severity
        == IssueSeverity.MODERATE
    )
