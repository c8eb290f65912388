"""A page's elements and network activity at one moment: the only page data that triage and matching read."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Element:
    """One element of one document, open shadow roots included. It never holds a typed value."""

    ref: int
    """Identifies the element in the page until its document is replaced."""
    parent: int | None
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    role: str = ""
    name: str = ""
    """The accessible name."""
    label: str = ""
    """The text that `getByLabel` matches: `aria-labelledby`, `aria-label` or the `<label>`."""
    text: str = ""
    """The rendered text with descendants, or an input button's value. Truncated to 160 characters, like `name`."""
    nearby_text: str = ""
    """The texts just before and just after it."""
    box: tuple[int, int, int, int] = (0, 0, 0, 0)
    """Left, top, width and height in its document."""
    visible: bool = True
    enabled: bool = True
    editable: bool = False
    clickable: bool = False
    exposed: bool = True
    """False under `aria-hidden` or `inert`, which role locators skip."""
    covered: bool = False
    """Whether this control is under a backdrop or another layer that fills the viewport."""
    modal: bool = False
    in_shadow: bool = False
    position: int = 1
    """The 1-based index among the siblings with the same tag."""
    adjacent_label: str = ""
    """The text just before it, or after a checkbox, which often serves as a label."""
    row_text: str = ""
    """The text of the row, item or card that it is in."""
    section: str = ""
    """The heading, legend or label of the nearest ancestor section that has one."""
    icon: str = ""
    """For a control, the classes and names of the icon inside it."""
    destination: str = ""
    """Equal for links with the same target. `href` is not comparable, because its query values are removed."""

    @property
    def classes(self) -> list[str]:
        return self.attributes.get("class", "").split()


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    url: str
    kind: str
    """Playwright's resource type: document, script, stylesheet, xhr, fetch, image, eventsource and so on."""
    age: float
    """Seconds since it was sent."""
    pending: bool = False
    status: int | None = None
    failure: str = ""
    redirected_from: str = ""
    main_frame: bool = True


@dataclass(frozen=True, slots=True)
class PageError:
    """An uncaught exception."""

    message: str
    age: float
    source_url: str = ""


@dataclass(frozen=True, slots=True)
class NetworkActivity:
    """The page's requests and errors, oldest first."""

    url: str
    requests: tuple[Request, ...] = ()
    errors: tuple[PageError, ...] = ()


@dataclass(frozen=True, slots=True)
class Observation:
    network_activity: NetworkActivity
    title: str
    elements: tuple[Element, ...]
    """In document order."""
    complete: bool = True
    """False if the page exceeds the element limit, so that `elements` is truncated."""
