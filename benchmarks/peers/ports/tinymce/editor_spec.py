"""The TinyMCE suite: its support files and both specs."""

import re

import pytest
from playwright.sync_api import expect

TOOLBAR = {
    "align_center": 'button[title="Align center"]',
    "font_size": '//button[@aria-label="Font sizes"]',
    "link": 'button[aria-label="Insert/edit link"]',
}
DIALOG_SAVE = '.tox-dialog__footer button[title="Save"]'


class Editor:
    def __init__(self, page):
        self.page = page
        self.body = page.frame_locator("#body_ifr").locator("body")
        self.saved = page.locator("#saved")

    def select_all(self):
        self.body.click()
        self.page.keyboard.press("ControlOrMeta+a")

    def use_tool(self, title):
        self.page.locator(f'.tox-toolbar__group [title="{title}"]').click()

    def open_menu(self, name):
        self.page.get_by_role("menubar").get_by_role("menuitem", name=name).click()

    def save_draft(self):
        self.page.get_by_role("button", name="Save draft").click()


@pytest.fixture
def editor(page):
    page.goto("/")
    page.locator("body[data-ready]").wait_for(timeout=15_000)
    return Editor(page)


class TestFormatting:
    @pytest.fixture(autouse=True)
    def _select(self, editor):
        editor.select_all()

    def test_makes_text_bold(self, page, editor):
        page.get_by_title("Bold").click()
        editor.save_draft()
        expect(editor.saved).to_have_text("<p><strong>Harbour news</strong></p>")

    def test_makes_text_italic(self, page, editor):
        page.get_by_role("button", name="Italic").click()
        editor.save_draft()
        expect(editor.saved).to_have_text("<p><em>Harbour news</em></p>")

    def test_centres_a_paragraph(self, page, editor):
        page.locator(TOOLBAR["align_center"]).click()
        editor.save_draft()
        expect(editor.saved).to_contain_text("text-align: center")

    def test_makes_a_bullet_list(self, editor):
        editor.use_tool("Bullet list")
        editor.save_draft()
        expect(editor.saved).to_have_text(re.compile(r"^<ul>\s*<li>Harbour news</li>\s*</ul>$"))

    def test_makes_a_numbered_list(self, editor):
        editor.use_tool("Numbered list")
        editor.save_draft()
        expect(editor.saved).to_have_text(re.compile(r"^<ol>\s*<li>Harbour news</li>\s*</ol>$"))

    def test_turns_a_paragraph_into_a_heading(self, page, editor):
        page.get_by_role("button", name="Blocks").click()
        page.get_by_text("Heading 2").click()
        editor.save_draft()
        expect(editor.saved).to_have_text("<h2>Harbour news</h2>")

    def test_enlarges_the_font(self, page, editor):
        page.locator(TOOLBAR["font_size"]).click()
        page.locator(".tox-collection__item").filter(has_text="18pt").click()
        editor.save_draft()
        expect(editor.saved).to_contain_text("font-size: 18pt")

    def test_colours_text_red(self, page, editor):
        page.get_by_label("Text color", exact=True).locator(".tox-split-button__chevron").click()
        page.get_by_role("menuitemcheckbox", name="Red", exact=True).click()
        editor.save_draft()
        expect(editor.saved).to_have_text(re.compile(r'"color: (#e03e2d|rgb\(224, 62, 45\))'))

    def test_offers_undo_after_a_change(self, page):
        page.get_by_role("button", name="Underline").click()
        expect(page.get_by_title("Undo")).to_have_attribute("aria-disabled", "false")


class TestInserting:
    def test_links_the_selected_text(self, page, editor):
        editor.select_all()
        page.click(TOOLBAR["link"])
        page.get_by_label("URL").fill("#tides")
        page.click(DIALOG_SAVE)
        editor.save_draft()
        expect(editor.saved).to_contain_text('<a href="#tides">Harbour news</a>')

    def test_replaces_a_word(self, page, editor):
        page.get_by_role("button", name="Find and replace").click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_placeholder("Find").fill("news")
        dialog.get_by_placeholder("Replace with").fill("notices")
        dialog.get_by_role("button", name="Find", exact=True).click()
        dialog.get_by_role("button", name="Replace all").click()
        expect(editor.body).to_have_text("Harbour notices")

    def test_inserts_a_horizontal_line(self, page, editor):
        editor.open_menu("Insert")
        page.locator('div.tox-collection__item[title="Horizontal line"]').click()
        editor.save_draft()
        expect(editor.saved).to_contain_text("<hr")

    def test_edits_the_source(self, page, editor):
        page.get_by_label("Source code").click()
        page.locator(".tox-dialog textarea").fill("<p>Gale warning</p>")
        page.get_by_role("button", name="Save", exact=True).click()
        expect(editor.body).to_have_text("Gale warning")

    def test_inserts_the_signature_template(self, page, editor):
        page.get_by_role("button", name="Insert template").click()
        page.get_by_role("dialog").get_by_role("button", name="Save").click()
        expect(editor.body).to_contain_text("Fair winds")

    def test_inserts_a_table_of_contents(self, page, editor):
        editor.body.click()
        page.keyboard.press("Shift+Alt+1")
        editor.open_menu("Insert")
        page.get_by_role("menuitem", name="Table of contents").click()
        expect(editor.body.locator("> .mce-toc")).to_contain_text("Harbour news")
