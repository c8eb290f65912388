"""The evidence beyond the locator's own words that raises and lowers the score, and the explanation of a match."""

from dataclasses import replace

import pytest

from locator_healer.core.observation import NetworkActivity
from locator_healer.core.thresholds import MIN_DESTRUCTIVE_ACTION_SCORE
from locator_healer.matching.application_diff import ApplicationDiff
from tests.support.match_cases.builders import MatchCase, locate_by_role

TOOLBAR = '<button it id="[[save-draft|saveDraft]]">Save draft</button><button id="preview">Preview</button>'
RENAMED = MatchCase("#save-draft", TOOLBAR)
OPAQUE = MatchCase("#alpha", '<button it id="[[alpha|omega]]">Send</button><button id="beta">Preview</button>')
DIFF = """--- a/src/Form.jsx
+++ b/src/Form.jsx
@@ -7 +7 @@
-<button id="alpha">Send</button>
+<button id="omega">Send</button>
"""


def match_on_page(prepared_case, recorded, current_path):
    prepared_case.observation = replace(
        prepared_case.observation, network_activity=NetworkActivity(f"http://127.0.0.1{current_path}")
    )
    return prepared_case.run_matcher(
        baseline=True, recorded=replace(prepared_case.match_request.baseline, url_path=recorded)
    )


def test_the_applications_diff_finds_what_no_word_would(prepare_case):
    prepared_case = prepare_case(OPAQUE)
    match_result = prepared_case.run_matcher(baseline=False, diff=ApplicationDiff.from_unified_diff(DIFF))
    assert prepared_case.classify_result(baseline=False) == "feature-removed"
    assert (match_result.element.text, match_result.rejection) == ("Send", None)
    assert 'src/Form.jsx:7 renames "alpha" to "omega".' in match_result.evidence


def test_a_diff_does_not_override_a_different_action(prepare_case):
    prepared_case = prepare_case(
        MatchCase("#mail-delete", '<button id="mail-[[delete">Delete|archive">Archive]]</button>')
    )
    diff = ApplicationDiff.from_unified_diff(DIFF.replace("alpha", "mail-delete").replace("omega", "mail-archive"))
    assert prepared_case.classify_result(baseline=False, diff=diff) == "meaning-changed"


def test_a_convention_seen_in_one_heal_supports_the_next(prepare_case):
    prepared_case = prepare_case(
        MatchCase("#legacy-export", '<button it id="[[legacy|grid]]-export">↓</button><a href="/x">Exports</a>')
    )
    before, after = (
        prepared_case.run_matcher(baseline=False, renames=renames)
        for renames in ((), (("legacy-print", "grid-print"),))
    )
    assert after.score > before.score
    assert prepared_case.classify_result(baseline=False, renames=(("legacy-print", "grid-print"),)) == "right"
    assert any('the rename of "legacy-print" to "grid-print"' in sentence for sentence in after.evidence)


def test_an_unrelated_rename_is_no_evidence(prepare_case):
    prepared_case = prepare_case(RENAMED)
    assert (
        prepared_case.run_matcher(renames=(("start-chat", "chat-start-button"), ("a-b", "a-c")))
        == prepared_case.run_matcher()
    )


@pytest.mark.parametrize(
    ("html", "is_destructive"),
    [
        ('<button it id="[[go|go-btn]]">Delete</button>', True),
        ('<button it id="[[go|go-btn]]" class="btn-danger">Go</button>', True),
        (
            '<div role="dialog" aria-modal="true">Delete this file? <button it id="[[go|go-btn]]">Go</button></div>',
            True,
        ),
        ('<button it id="[[go|go-btn]]">Go</button>', False),
    ],
)
@pytest.mark.parametrize(("action", "kind"), [("click", "action"), ("textContent", "read")])
def test_a_destructive_control_is_marked(prepare_case, html, is_destructive, action, kind):
    assert prepare_case(MatchCase("#go", html, action, kind=kind)).run_matcher().is_destructive is is_destructive


def test_a_destructive_control_is_clear_only_if_something_names_what_it_acts_on(prepare_case):
    prepared_case = prepare_case(
        MatchCase("#delete-btn", '<button it id="delete-[[btn|button]]">Delete workspace</button>')
    )
    assert 0.5 <= prepared_case.run_matcher(baseline=False).score < MIN_DESTRUCTIVE_ACTION_SCORE
    assert (
        prepared_case.run_matcher(baseline=False, test_title="deletes the workspace").score
        >= MIN_DESTRUCTIVE_ACTION_SCORE
    )
    assert prepared_case.run_matcher().score >= MIN_DESTRUCTIVE_ACTION_SCORE


@pytest.mark.parametrize("new", ["Notify crew", "Raise the alarm"])
def test_a_button_that_keeps_its_id_and_changes_its_words_is_held(prepare_case, new):
    prepared_case = prepare_case(
        MatchCase(locate_by_role("button", "Notify team"), f'<button it id="notify">[[Notify team|{new}]]</button>')
    )
    assert prepared_case.classify_result() == "held"
    assert "may mean another action" in " ".join(prepared_case.run_matcher().evidence)


def test_a_title_alone_does_not_pick_an_element(prepare_case):
    prepared_case = prepare_case(
        MatchCase(".css-1x9k2p", '<button class="css-[[1x9k2p|7f3q0z]]">Reload</button><button>Export</button>')
    )
    assert prepared_case.classify_result(baseline=False, test_title="shows an export") not in ("right", "wrong")


def test_a_stale_baseline_lowers_certainty_and_never_redirects(prepare_case):
    stale = prepare_case(
        MatchCase("#preview", TOOLBAR.replace('id="preview"', 'id="[[preview|x]]"'))
    ).match_request.baseline
    prepared_case = prepare_case(RENAMED)
    for recorded in (stale, replace(stale, similar_elements=()), replace(stale, similar_elements=(), ancestors=())):
        assert prepared_case.classify_result(recorded=recorded) != "wrong"
        match_result = prepared_case.run_matcher(recorded=recorded)
        assert match_result.rejection or match_result.score <= prepared_case.run_matcher(baseline=False).score


def test_a_baseline_from_another_page_limits_the_score(prepare_case):
    prepared_case = prepare_case(RENAMED)
    assert match_on_page(prepared_case, "/posts/17/edit", "/pr-5/posts/42/edit").score >= 0.9
    elsewhere = match_on_page(prepared_case, "/posts/17/edit", "/settings")
    assert 0.5 <= elsewhere.score < 0.7
    assert "`/posts/17/edit`" in " ".join(elsewhere.evidence)


def test_a_failure_on_another_page_than_the_baselines_is_named(prepare_case):
    match_result = match_on_page(
        prepare_case(MatchCase("#invite", '[[<button id="invite">Invite</button>|]]')), "/team", "/referrals"
    )
    assert match_result.rejection.reason == "unexpected-page"
    assert "`/team`" in match_result.rejection.message


def test_a_match_is_explained_in_sentences(prepare_case):
    assert prepare_case(RENAMED).run_matcher().evidence[:2] == (
        'Its text "Save draft" has the words of the old id "save-draft".',
        'In the baseline the locator matched the button "Save draft". '
        "This one has the same text, id or name, role, nearby text and position.",
    )


@pytest.mark.parametrize(
    ("case", "sentence"),
    [
        (
            MatchCase("#export-csv", '<button id="export-[[csv">Export CSV|pdf">Export PDF]]</button>'),
            'The test expects "Export CSV", and the nearest match is the button "Export PDF": "csv" became "pdf".',
        ),
        (
            MatchCase(locate_by_role("button", "Copy link"), "[[<button>Copy link</button>|]]<button>Copy</button>"),
            'The nearest match, the button "Copy", already existed in the baseline.',
        ),
        (
            MatchCase("text=Payment accepted", "<p>Payment [[accepted|declined]]</p>", "to.be.visible"),
            'The test asserts "Payment accepted", and the page says "Payment declined".',
        ),
    ],
)
def test_a_refusal_shows_the_old_and_the_new(prepare_case, case, sentence):
    assert sentence in prepare_case(case).run_matcher().rejection.message


def test_a_page_past_the_element_limit_is_refused(prepare_case):
    prepared_case = prepare_case(RENAMED)
    prepared_case.observation = replace(prepared_case.observation, complete=False)
    assert prepared_case.classify_result() == "limit-reached"
