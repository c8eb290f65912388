"""The Django admin suite: its page objects, its setup project (the first test) and both specs."""

import re
import time

import pytest
from playwright.sync_api import expect

SESSION = "admin-session.json"
signed_in = pytest.mark.browser_context_args(storage_state=SESSION)


def log_in(page, username):
    page.goto("/admin/login/?next=/admin/")
    page.get_by_label("Username:").fill(username)
    page.get_by_label("Password:").fill("corpus-password")
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url("/admin/")


class BookForm:
    def __init__(self, page):
        self.page = page
        self.title = page.locator("#id_title")
        self.available_topics = page.locator("#id_topics_from")
        self.chosen_topics = page.locator("#id_topics_to")
        self.topic_filter = page.get_by_placeholder("Filter")
        self.choose_button = page.locator("#id_topics_add_link")
        self.choose_all_button = page.get_by_role("link", name="Choose all")

    def choose_topic(self, label):
        self.available_topics.select_option(label=label)
        self.choose_button.click()

    def add_copy(self, barcode):
        self.page.get_by_role("link", name="Add another Copy").click()
        self.page.locator("#id_copy_set-0-barcode").fill(barcode)

    def save_and_continue(self):
        self.page.locator('input[name="_continue"]').click()
        self.page.wait_for_url(re.compile(r"/change/$"))


def test_log_in_as_admin(page):
    log_in(page, "admin")
    expect(page.locator("#user-tools")).to_contain_text("admin")
    page.context.storage_state(path=SESSION)


@signed_in
def test_opens_the_password_form_of_another_user(page):
    page.goto("/admin/auth/user/2/change/")
    page.get_by_text("this form").click()
    expect(page).to_have_url(re.compile(r"/admin/auth/user/2/password/$"))


class TestOwnLogin:
    @pytest.fixture(autouse=True)
    def _log_in(self, page):
        log_in(page, "clerk")

    def test_shows_the_site_name_after_login(self, page):
        expect(page.locator("h1#site-name")).to_have_text("Django administration")

    def test_logs_out_from_the_header(self, page):
        page.locator('#user-tools a[href$="/logout/"]').click()
        expect(page.locator("#content h1")).to_have_text("Logged out")

    def test_logs_out_by_address_and_offers_to_log_in_again(self, page):
        page.evaluate("window.location.assign('/admin/logout/')")
        page.get_by_role("link", name="Log in again").click()
        expect(page).to_have_url(re.compile(r"/admin/login/"))


@signed_in
class TestBookForm:
    @pytest.fixture
    def form(self, page):
        page.goto("/admin/library/book/add/")
        return BookForm(page)

    def test_chooses_one_topic(self, form):
        form.choose_topic("History")
        expect(form.chosen_topics.locator("option")).to_have_text(["History"])

    def test_chooses_every_topic_at_once(self, form):
        form.choose_all_button.click()
        expect(form.chosen_topics.locator("option")).to_have_count(4)

    def test_narrows_the_available_topics(self, form):
        form.topic_filter.press_sequentially("cook")
        expect(form.available_topics.locator("option")).to_have_text(["Cooking"])

    def test_stores_a_copy_with_a_new_book(self, page, form):
        form.title.fill(f"Pocket atlas {time.time_ns()}")
        form.add_copy("BC-1001")
        form.save_and_continue()
        expect(page.locator("#copy_set-0 td.original")).to_contain_text("BC-1001")

    def test_stores_internal_notes(self, page, form):
        form.title.fill(f"Knots {time.time_ns()}")
        page.get_by_role("link", name="Show").click()
        page.get_by_label("Notes:").fill("Spine is loose")
        form.save_and_continue()
        expect(page.locator("#id_notes")).to_have_value("Spine is loose")

    def test_deletes_a_book(self, page, form):
        form.title.fill(f"Duplicate {time.time_ns()}")
        form.save_and_continue()
        page.locator("a.deletelink").click()
        page.get_by_role("button", name="Yes, I'm sure").click()
        expect(page.locator(".messagelist")).to_contain_text("was deleted successfully")


@signed_in
class TestBooks:
    def test_takes_one_topic_off_a_book(self, page):
        page.goto("/admin/library/book/1/change/")
        page.select_option("#id_topics_to", label="Sailing")
        page.click('//ul[@class="selector-chooser"]//a[@title="Remove"]')
        expect(page.locator("#id_topics_to option")).to_have_text(["History"])

    def test_lists_the_books_on_loan(self, page):
        page.goto("/admin/library/book/")
        page.get_by_title("On loan").click()
        expect(page.locator("#result_list .field-title")).to_have_text(["Winter Skies"])

    def test_goes_back_from_a_book_to_the_list(self, page):
        page.goto("/admin/library/book/2/change/")
        page.get_by_role("link", name="Books").click()
        expect(page).to_have_url(re.compile(r"/admin/library/book/$"))

    def test_searches_by_title(self, page):
        page.goto("/admin/library/book/")
        page.locator("#searchbar").fill("salt")
        page.get_by_role("button", name="Search").click()
        expect(page.locator("#result_list .field-title")).to_have_text(["The Salt Road"])

    def test_asks_before_deleting(self, page):
        page.goto("/admin/library/book/3/change/")
        page.locator("a.deletelink").click()
        expect(page.get_by_role("heading", name="Are you sure?")).to_be_visible()
