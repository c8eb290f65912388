"""Screenshot masking. A text counts as masked if the image is the same for two different values of it."""

import io

import pytest
from PIL import Image, ImageChops

from locator_healer.browser.chromium import ChromiumPage
from locator_healer.browser.screenshots import OUTLINE_COLOR, capture_screenshot
from locator_healer.locators.model import Css, Dialect, EnterFrame, Locator

STYLE = "<style>* { font: 16px monospace } #go { background: #0f0; border: 0 }</style>"
BUTTON = "<button id=go>Go</button>"
FIRST_TEXT, SECOND_TEXT = "swordfish-1234", "tuna-melt-9876"
IN_FRAME = (Css("iframe"), EnterFrame())


def load_page(page, body, frame=""):
    """Load `body`, with `frame` served at /frame on any port, without network access."""
    page.unroute_all()
    page.route(
        "**/*",
        lambda route: route.fulfill(
            body=f"<!doctype html>{STYLE}{frame if route.request.url.endswith('/frame') else body}",
            content_type="text/html",
        ),
    )
    page.goto("http://127.0.0.1:8001/")


def capture_images(page, *frame, secrets=()):
    chromium_page = ChromiumPage(page, Dialect())
    [[ref]] = chromium_page.find_elements([Locator((*frame, Css("#go")))])
    images = capture_screenshot(chromium_page, ref, Locator(frame), secrets)
    return Image.open(io.BytesIO(images.full)), Image.open(io.BytesIO(images.public))


def find_legible_images(page, body, frame="", secrets=()):
    """Return the names of the images (full, public) that change with the value substituted for TEXT."""
    captures = []
    for text in (FIRST_TEXT, SECOND_TEXT):
        load_page(page, BUTTON + body.replace("TEXT", text), frame.replace("TEXT", text))
        captures.append(capture_images(page, secrets=secrets))
    pairs = zip(("full", "public"), *captures, strict=True)
    return {
        name for name, first, second in pairs if ImageChops.difference(first, second).convert("L").getextrema()[1] > 40
    }


def find_color_box(image, color):
    return (
        ImageChops.difference(image, Image.new("RGB", image.size, color))
        .convert("L")
        .point(lambda value: value < 2)
        .getbbox()
    )


def assert_outlined(image):
    button, outline = find_color_box(image, (0, 255, 0)), find_color_box(image, OUTLINE_COLOR)
    assert all(abs(inner - outer) <= 9 for inner, outer in zip(button, outline, strict=True))


def wrap_in_shadow_root(content, light=""):
    return f"<div><template shadowrootmode=open>{STYLE}{content}</template>{light}</div>"


@pytest.fixture(scope="module")
def page(browser):
    with browser.new_context(viewport={"width": 800, "height": 500}) as context:
        yield context.new_page()


@pytest.mark.parametrize(
    ("body", "frame"),
    [
        ("<input value=TEXT>", ""),
        ("<label>Key <textarea>TEXT</textarea></label>", ""),
        ("<div contenteditable><h1>TEXT</h1></div>", ""),
        (wrap_in_shadow_root("<input value=TEXT>"), ""),
        ("<iframe src=/frame></iframe>", "<input value=TEXT>"),
        ("<iframe src=http://127.0.0.1:8002/frame></iframe>", "<input value=TEXT>"),
        ("<input value=TEXT><div style='position: fixed; inset: 0; background: #0003'></div>", ""),
    ],
)
def test_typed_values_are_always_masked(page, body, frame):
    assert find_legible_images(page, body, frame) == set()


@pytest.mark.parametrize(
    "body",
    [
        "<h1>Hello TEXT</h1>",
        "<p id=split>TEXT</p><script>split.innerHTML = split.innerText.replace('-', '<b>-</b>')</script>",
        "<input type=submit value=TEXT>",
        "<select><option>TEXT</select>",
        wrap_in_shadow_root("TEXT"),
        wrap_in_shadow_root("<button><slot></slot></button>", "TEXT"),
    ],
)
def test_text_that_contains_a_secret_is_masked(page, body):
    assert "full" in find_legible_images(page, body)
    assert find_legible_images(page, body, secrets=(FIRST_TEXT, SECOND_TEXT)) == set()


@pytest.mark.parametrize(
    "body",
    [
        "<p>TEXT</p>",
        "<table><tr><td>TEXT</table>",
        "<button>TEXT@example.test</button>",
        f"<a href=/>TEXT {'and so on ' * 9}</a>",
        "<canvas id=c></canvas><script>c.getContext('2d').fillText('TEXT', 9, 20)</script>",
        "<div><template shadowrootmode=closed>TEXT</template></div>",
        "<h1>A heading underneath</h1><p style='position: fixed; top: 20px; background: #fff'>TEXT</p>",
    ],
)
def test_the_public_image_hides_content(page, body):
    assert find_legible_images(page, body) == {"full"}


@pytest.mark.parametrize(
    "body",
    [
        "<h2>TEXT</h2>",
        "<label>TEXT</label>",
        "<a href=/>TEXT</a>",
        "<input placeholder=TEXT>",
        wrap_in_shadow_root("<button><slot></slot></button>", "TEXT"),
    ],
)
def test_the_public_image_shows_controls_labels_and_headings(page, body):
    assert find_legible_images(page, body) == {"full", "public"}


def test_an_offscreen_element_is_outlined_and_the_page_is_unchanged(page):
    spacer = "<div style='height: 1500px'></div>"
    pane = f"<main style='height: 200px; overflow: auto'>{spacer}{BUTTON}{spacer}</main>"
    load_page(page, f"<style>* {{ scroll-behavior: smooth }}</style>{spacer}{pane}{spacer}")
    page.evaluate("""() => {
        window.changes = 0;
        new MutationObserver(() => changes++).observe(document, { subtree: true, childList: true, attributes: true });
        scrollTo({ top: 70, behavior: 'instant' });
    }""")
    full, public = capture_images(page)
    assert_outlined(full)
    assert_outlined(public)
    assert full.size == (800, 500)
    assert public.height < 300
    assert page.evaluate("[scrollY, document.querySelector('main').scrollTop, changes]") == [70, 0, 0]


@pytest.mark.parametrize("source", ["/frame", "http://127.0.0.1:8002/frame"])
def test_an_element_in_a_scaled_frame_is_outlined(page, source):
    style = "margin: 900px 90px; border: 9px solid; padding: 12px; transform: scale(0.8)"
    load_page(page, f"<iframe src={source} style='{style}'></iframe>", f"<p style='height: 700px'></p>{BUTTON}")
    assert_outlined(capture_images(page, *IN_FRAME)[0])
    assert [frame.evaluate("scrollY") for frame in page.frames] == [0, 0]


def test_an_element_is_outlined_on_a_zoomed_out_phone(browser):
    with browser.new_context(viewport={"width": 390, "height": 600}, is_mobile=True, device_scale_factor=3) as context:
        page = context.new_page()
        load_page(page, f"<div style='margin: 400px; width: 900px'>{BUTTON}</div>")
        assert_outlined(capture_images(page)[0])


def test_without_an_element_the_whole_viewport_is_shown(page):
    load_page(page, "<p>Server error</p>")
    images = capture_screenshot(ChromiumPage(page, Dialect()), None)
    for png in (images.full, images.public):
        image = Image.open(io.BytesIO(png))
        assert (image.size, find_color_box(image, OUTLINE_COLOR)) == ((800, 500), None)
