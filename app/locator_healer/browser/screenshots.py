"""Screenshots with the element outlined and secrets masked. All drawing is done here; the DOM is never changed."""

import io
import math
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, Self

from PIL import Image, ImageDraw

from locator_healer.browser.page import MAIN_FRAME, Page, PageGoneError
from locator_healer.browser.page_secrets import find_page_secrets
from locator_healer.browser.scripts import load_page_script
from locator_healer.core.redaction import Redactor
from locator_healer.locators.model import EnterFrame, Locator

type Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in the screenshot's pixels."""

OUTLINE_COLOR = (230, 0, 122)
SECRET_MASK_COLOR = (71, 78, 92)
CONTENT_MASK_COLOR = (196, 200, 208)
CROP_MARGINS = (240, 130)
"""The horizontal and vertical margins around the element in the public image."""
BLUR_CELL_PIXELS = 14
_EMAIL_ADDRESS = re.compile(r"\w@\w")
_DRAWING_EXECUTOR = ThreadPoolExecutor(1)


@dataclass(frozen=True, slots=True)
class _Capture:
    """An unmasked screenshot, with the surveys from just before and just after it."""

    png: bytes
    before: list[dict[str, Any]]
    after: list[dict[str, Any]]


@dataclass(frozen=True, slots=True, repr=False)
class ScreenshotImages:
    """The full and public PNG images, drawn in a background thread so that the paused test can resume."""

    _images: Future[tuple[bytes, bytes]]
    _capture: _Capture
    _secrets: frozenset[str]

    def mask_secrets(self, secrets: frozenset[str]) -> ScreenshotImages:
        """Return these images, redrawn if they show one of `secrets` that was unknown at capture time."""
        all_secrets = self._secrets | secrets
        if all_secrets == self._secrets:
            return self
        redactor = _create_redactor(secrets - self._secrets)
        texts = {text for survey in (*self._capture.before, *self._capture.after) for text in survey["texts"]}
        if not any(map(redactor.contains_secret, texts)):
            return self
        return _start_drawing(self._capture, all_secrets)

    @property
    def full(self) -> bytes:
        return self._images.result()[0]

    @property
    def public(self) -> bytes:
        """The image cropped around the element, in which only controls, labels and headings are legible."""
        return self._images.result()[1]


@dataclass(frozen=True, slots=True)
class _ScreenArea:
    kind: Literal["typed", "caption", "content"]
    box: Box
    texts: tuple[str, ...]
    on_top: bool


@dataclass(frozen=True, slots=True)
class _Viewport:
    """The position, scale and clip box of one document in the screenshot."""

    left: float
    top: float
    scale: float
    clip: Box

    def transform_box(self, box: list[float]) -> Box:
        left, top = (math.floor(self.left + box[0] * self.scale), math.floor(self.top + box[1] * self.scale))
        right, bottom = (math.ceil(self.left + box[2] * self.scale), math.ceil(self.top + box[3] * self.scale))
        return max(left, self.clip[0]), max(top, self.clip[1]), min(right, self.clip[2]), min(bottom, self.clip[3])

    def enter_frame(self, frame: dict[str, Any]) -> Self:
        left, top = self.left + frame["box"][0] * self.scale, self.top + frame["box"][1] * self.scale
        return type(self)(left, top, self.scale * frame["scale"], self.transform_box(frame["box"]))


type _FrameTarget = tuple[Locator, int | None]
"""A frame that contains the element, and the ref within it of the next nested frame or of the element itself."""


def capture_screenshot(
    page: Page, ref: int | None, frame: Locator = MAIN_FRAME, secrets: Iterable[str] = ()
) -> ScreenshotImages:
    """Capture the page with the element `ref` of `frame` outlined and `secrets` masked. May raise PageGoneError."""
    targets: list[_FrameTarget] = (
        [(MAIN_FRAME, None)] if ref is None else [*_find_frame_owners(page, frame), (frame, ref)]
    )
    with _scroll_into_view(page, targets):
        # The page may move or change during the capture, so the areas of both surveys are masked.
        before = _survey_documents(page, targets)
        png = page.take_screenshot()
        after = _survey_documents(page, targets)
    return _start_drawing(_Capture(png, before, after), frozenset((*secrets, *find_page_secrets(page, frame))))


def _start_drawing(capture: _Capture, secrets: frozenset[str]) -> ScreenshotImages:
    return ScreenshotImages(
        _DRAWING_EXECUTOR.submit(_draw_images, capture.png, capture.before, capture.after, secrets), capture, secrets
    )


def _create_redactor(secrets: Iterable[str]) -> Redactor:
    """Return a redactor for `secrets` that also matches them in lowercase and uppercase, as a page may show them."""
    return Redactor(form for secret in secrets for form in (secret, secret.lower(), secret.upper()))


def _draw_images(
    png: bytes, before: list[dict[str, Any]], after: list[dict[str, Any]], secrets: Iterable[str]
) -> tuple[bytes, bytes]:
    image = Image.open(io.BytesIO(png)).convert("RGB")
    areas_before, _ = _compute_layout(before, image)
    areas_after, target = _compute_layout(after, image)

    areas = areas_before | areas_after
    redactor = _create_redactor(secrets)
    _mask_areas(image, _filter_areas(areas, "typed", redactor.contains_secret), SECRET_MASK_COLOR)
    public = _draw_public_image(image, areas, stable_areas=areas_before & areas_after)
    if target:
        _draw_outline(image, target)
        _draw_outline(public, target)
        public = public.crop(_expand_box(target, *CROP_MARGINS, image))
    return _encode_png(image), _encode_png(public)


def _find_frame_owners(page: Page, frame: Locator) -> Iterator[_FrameTarget]:
    for index, step in enumerate(frame.steps):
        if isinstance(step, EnterFrame):
            owner = Locator(frame.steps[:index])
            [refs] = page.find_elements([owner])
            if not refs:
                raise PageGoneError("The frame that contains the element was detached.")
            yield owner.frame, refs[0]


@contextmanager
def _scroll_into_view(page: Page, targets: list[_FrameTarget]) -> Iterator[None]:
    scrolled = [(frame, ref) for frame, ref in targets if ref is not None]
    try:
        for frame, ref in scrolled:
            page.evaluate(load_page_script("scroll"), ref, frame)
        yield
    finally:
        for frame, _ in reversed(scrolled):
            page.evaluate(load_page_script("scroll"), None, frame)


def _survey_documents(page: Page, targets: list[_FrameTarget]) -> list[dict[str, Any]]:
    return [
        page.evaluate(load_page_script("survey"), {"ref": ref, "isFrame": depth < len(targets)}, frame)
        for depth, (frame, ref) in enumerate(targets, 1)
    ]


def _compute_layout(surveys: list[dict[str, Any]], image: Image.Image) -> tuple[set[_ScreenArea], Box | None]:
    """Return the areas of all documents and the box of the target element, in the coordinates of `image`."""
    visual_viewport = surveys[0]["viewport"]
    scale = image.width / visual_viewport["width"]
    viewport = _Viewport(-visual_viewport["left"] * scale, -visual_viewport["top"] * scale, scale, (0, 0, *image.size))
    areas: set[_ScreenArea] = set()
    for survey in surveys:
        areas.update(_iter_areas(survey, viewport, survey["texts"]))
        if survey["target"] is None:
            return areas, None
        viewport = viewport.enter_frame(survey["target"])
    return areas, None if _is_empty(viewport.clip) else viewport.clip


def _iter_areas(survey: dict[str, Any], viewport: _Viewport, texts: list[str]) -> Iterator[_ScreenArea]:
    for area in survey["areas"]:
        if not _is_empty(box := viewport.transform_box(area["box"])):
            yield _ScreenArea(area["kind"], box, tuple(texts[index] for index in area["texts"]), area["onTop"])
    for frame in survey["frames"]:
        yield from _iter_areas(frame, viewport.enter_frame(frame), texts)


def _draw_public_image(image: Image.Image, areas: set[_ScreenArea], stable_areas: set[_ScreenArea]) -> Image.Image:
    """Blur all of `image`, then restore the captions, so that unsurveyed content (a canvas, a photo) is hidden too."""
    content = _filter_areas(areas, "content", _EMAIL_ADDRESS.search)
    erased = image.copy()
    for area in areas:
        left, top, _, _ = _expand_box(area.box, 2, 2, image)
        erased.paste(image.getpixel((left, top)) or 0, area.box)
    public = erased.reduce(BLUR_CELL_PIXELS).resize(image.size, Image.Resampling.BILINEAR)
    for area in stable_areas - content:
        if area.kind == "caption" and area.on_top:
            public.paste(image.crop(area.box), area.box)
    _mask_areas(public, (area for area in content if area.on_top), CONTENT_MASK_COLOR)
    return public


def _filter_areas(areas: set[_ScreenArea], kind: str, predicate: Callable[[str], object]) -> set[_ScreenArea]:
    """Return the areas that are of `kind` or have a text that satisfies `predicate`."""
    texts = set(filter(predicate, {text for area in areas for text in area.texts}))
    return {area for area in areas if area.kind == kind or not texts.isdisjoint(area.texts)}


def _mask_areas(image: Image.Image, areas: Iterable[_ScreenArea], color: tuple[int, int, int]) -> None:
    for area in areas:
        image.paste(color, area.box)


def _draw_outline(image: Image.Image, box: Box) -> None:
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle(_expand_box(box, 8, 8, image), radius=8, outline="white", width=6)
    draw.rounded_rectangle(_expand_box(box, 6, 6, image), radius=6, outline=OUTLINE_COLOR, width=3)


def _expand_box(box: Box, horizontal_margin: int, vertical_margin: int, image: Image.Image) -> Box:
    left, top, right, bottom = box
    return (
        max(left - horizontal_margin, 0),
        max(top - vertical_margin, 0),
        min(right + horizontal_margin, image.width - 1),
        min(bottom + vertical_margin, image.height - 1),
    )


def _is_empty(box: Box) -> bool:
    return box[0] >= box[2] or box[1] >= box[3]


def _encode_png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=2)
    return buffer.getvalue()
