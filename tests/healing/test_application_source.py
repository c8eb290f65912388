"""The application's diff and source as evidence, through real git."""

import pytest

from locator_healer.core.errors import InputError
from locator_healer.core.locations import SourceLocation
from locator_healer.core.observation import Element
from locator_healer.healing import application_source
from locator_healer.healing.application_source import find_in_application, read_app_diff
from tests.support.projects import run_git_command, write_files

# A file's name, its text with « old | new » where the two versions differ, and for each old token the new one.
RENAMES = [
    ("index.html", '<h1>Shop</h1>\n<button id="«login-btn|sign-in»" class="btn">Go</button>', {"login-btn": "sign-in"}),
    ("old.html", "<p>\n<INPUT name=«mail|address» type=text>", {"mail": "address"}),
    ("entities.html", "<nav>\n<a href='/t'>«Terms &amp; fees|Legal»</a>", {"Terms & fees": "Legal"}),
    ("src/Pay.jsx", '<Button\n  data-testid="«pay-now|checkout»"\n  onClick={pay}\n/>', {"pay-now": "checkout"}),
    ("src/Save.tsx", "<button onClick={() => save()}>\n  «Save draft|Keep for later»\n</button>",
        {"Save draft": "Keep for later"}),
    ("src/Busy.tsx", "(\n<b>{busy ? 'Sending' : '«Send now|Post»'}</b>\n)", {"Send now": "Post"}),
    ("src/Row.tsx", "(\n<tr data-testid={`«order-row|purchase»-${id}`} />\n)", {"order-row-7": "purchase-7"}),
    ("src/Tile.jsx", '(\n<li className="card «tile-old|tile-new» wide" />\n)', {"tile-old": "tile-new"}),
    ("src/Cart.vue", '<template>\n<a @click="go" data-cy="«cart-link|basket»">{{ n }}</a>', {"cart-link": "basket"}),
    ("src/Bound.vue", "<template>\n<a :title=\"on ? '«Mute all|Silence»' : label\" />", {"Mute all": "Silence"}),
    ("src/Find.svelte", '{#if open}\n<input bind:value placeholder="«Search shop|Find»" />\n{/if}',
        {"Search shop": "Find"}),
    ("src/menu.component.html", "<nav>\n<a *ngIf=\"n > 1\" [attr.data-qa]=\"'«menu-x|nav-y»'\">", {"menu-x": "nav-y"}),
    ("src/tab.component.ts", '@Component({\n  template: `<a (click)="go()">«Overview|Summary»</a>`,\n})',
        {"Overview": "Summary"}),
    ("locales/en.json", '{\n  "cart.add": "«Add to cart|Put in basket»",\n  "a": "b"\n}',
        {"Add to cart": "Put in basket"}),
    ("locales/de.json", '{\n  "n": "«Zeige|Alle» {{count}} Tr\\u00e4ger"\n}', {"Zeige 3 Träger": "Alle 3 Träger"}),
    ("config/locales/en.yml", "en:\n  out: «Log off|Leave» # header", {"Log off": "Leave"}),
    ("locale/fr.po", 'msgid "Next"\nmsgstr "«Suivant|Continuer»"', {"Suivant": "Continuer"}),
    ("i18n/messages.xlf", "<trans-unit>\n<target>«Weiter so|Fortfahren»</target>", {"Weiter so": "Fortfahren"}),
    ("messages.properties", "a=b\nhelp.link=«Get help|Support»", {"Get help": "Support"}),
    ("src/my pages/Größe.html", '<p>\r\n<b id="«size-a|dim»"></b>\r\n', {"size-a": "dim"}),
    ("src/two.html", '<p>\n<a id="«one-a|first»">«Alpha|Beta»</a>', {"one-a": "first", "Alpha": "Beta"}),
    ("src/wrap.html", '<p>\n«|<div class="box">»<a id="«promo-link|promo-anchor»">Sale</a>«|</div>»',
        {"promo-link": "promo-anchor"}),
]  # fmt: skip
NO_RENAMES = [
    ("src/swap.html", '«<a id="left"></a>\n<a id="right"></a>|<a id="right"></a>\n<a id="left"></a>»\n', "left"),
    ("src/other.html", '«<button id="delete-all">Delete</button>|<img alt="Logo" src="a.png">»\n', "delete-all"),
    ("src/comment.tsx", '// <a id="«noted|seen»">\n', "noted"),
    ("tests/pay.spec.ts", "const id = '«in-a-test|changed»';\n", "in-a-test"),
    ("pages/login.ts", "this.go = page.getByRole('link', { name: '«Enter here|Come in»' });\n", "Enter here"),
    ("package-lock.json", '{ "a": "«locked|opened»" }\n', "locked"),
    ("src/logic.py", 'name = "«in-python|changed»"\n', "in-python"),
]
REMOVED = ("src/gone.html", '<p>\n«<button id="export-csv">Export</button>\n|»</p>\n', None)


def select_version(text, version_index):
    first, *rest = text.split("«")
    return first + "".join(part.split("»")[0].split("|")[version_index] + part.split("»")[1] for part in rest)


def commit_files(directory, files):
    write_files(directory, files)
    run_git_command(directory, "add", "--all")
    run_git_command(directory, "commit", "--quiet", "--message=Change")


def create_repository(directory, files):
    run_git_command(directory, "init", "--quiet", "--initial-branch=main")
    commit_files(directory, files)
    run_git_command(directory, "checkout", "--quiet", "-b", "work")
    return directory


@pytest.fixture(scope="module")
def app_diff(tmp_path_factory):
    files = [*RENAMES, *NO_RENAMES, REMOVED]
    directory = create_repository(
        tmp_path_factory.mktemp("app"), {name: select_version(text, 0) for name, text, _ in files}
    )
    commit_files(directory, {name: select_version(text, 1) for name, text, _ in files})
    return read_app_diff(directory, "main")


def list_renames(app_diff, token):
    return [(rename.new, str(rename.location)) for rename in app_diff.find_renames(token)]


@pytest.mark.parametrize(("file", "tokens"), [(file, tokens) for file, _, tokens in RENAMES])
def test_rename_has_file_and_line(app_diff, file, tokens):
    for old, new in tokens.items():
        assert list_renames(app_diff, old) == [(new, f"{file}:2")]
        assert app_diff.find_removal(old) is None


@pytest.mark.parametrize("token", [token for *_, token in NO_RENAMES] + ["btn", "card", "Sending", ""])
def test_moved_unchanged_or_non_application_token_is_not_a_rename(app_diff, token):
    assert list_renames(app_diff, token) == []


def test_substring_finds_rename_of_whole_text(app_diff):
    assert [(rename.old, rename.new) for rename in app_diff.find_renames("add to")] == [
        ("Add to cart", "Put in basket")
    ]


def test_removal_has_old_location(app_diff):
    assert app_diff.find_removal("export-csv") == SourceLocation("src/gone.html", 2)
    assert app_diff.find_removal("left") is None


def test_diff_handles_moved_deleted_binary_and_uncommitted_files(tmp_path):
    page = "".join(f"<p>Line {index}</p>\n" for index in range(20))
    files = {"a b.html": page + '<a id="go">\n', "c.html": '<a id="lost">', "d.js": b"\0\1", "e f.html": "<hr>\n"}
    create_repository(tmp_path, files)
    run_git_command(tmp_path, "mv", "a b.html", "b a.html")
    run_git_command(tmp_path, "mv", "e f.html", "f b e.html")
    run_git_command(tmp_path, "rm", "--quiet", "c.html")
    write_files(tmp_path, {"b a.html": page.encode() + b'<a id="run">\n-- \xff\x0c\r@@\n', "d.js": b"\0\2"})
    app_diff = read_app_diff(tmp_path, "main")
    assert list_renames(app_diff, "go") == [("run", "b a.html:21")]
    assert app_diff.find_removal("lost") == SourceLocation("c.html", 1)


def test_git_config_does_not_affect_results(tmp_path):
    create_repository(tmp_path, {"a.html": '<a id="go">\n'})
    for setting in ("diff.noprefix=true", "color.ui=always", "diff.external=false", "grep.patternType=perl"):
        run_git_command(tmp_path, "config", *setting.split("="))
    commit_files(tmp_path, {"a.html": '<a id="run">\n'})
    assert list_renames(read_app_diff(tmp_path, "main"), "go") == [("run", "a.html:1")]
    assert find_in_application(tmp_path, create_element(id="run")) == SourceLocation("a.html", 1)


def test_diff_starts_at_merge_base_of_remote_branch(tmp_path):
    origin = tmp_path / "origin"
    origin.mkdir()
    create_repository(origin, {"a.html": '<a id="go">\n', "b.html": '<a id="stay">\n'})
    commit_files(origin, {"a.html": '<a id="run">\n'})
    run_git_command(origin, "checkout", "--quiet", "main")
    commit_files(origin, {"b.html": '<a id="later">\n'})
    run_git_command(tmp_path, "clone", "--quiet", "--branch=work", origin, "full")
    app_diff = read_app_diff(tmp_path / "full", "main")
    assert (list_renames(app_diff, "go"), list_renames(app_diff, "later")) == ([("run", "a.html:1")], [])

    run_git_command(
        tmp_path, "clone", "--quiet", "--branch=work", "--depth=1", "--no-single-branch", origin.as_uri(), "shallow"
    )
    with pytest.raises(InputError, match="fetch --unshallow"):
        read_app_diff(tmp_path / "shallow", "main")


def test_invalid_base_ref_raises_input_error(tmp_path):
    with pytest.raises(InputError, match="needs a git checkout"):
        read_app_diff(tmp_path, "main")
    create_repository(tmp_path, {"a.html": "<p>\n"})
    for name in ("mian", "--output=x"):
        with pytest.raises(InputError, match=f"{name} is not a commit"):
            read_app_diff(tmp_path, name)


def test_oversized_diff_keeps_smallest_files(tmp_path, monkeypatch):
    create_repository(tmp_path, {"a.html": '<a id="big">\n', "b.html": '<a id="go">\n'})
    write_files(tmp_path, {"a.html": '<a id="bigger">\n' + "<p>\n" * 1000, "b.html": '<a id="run">\n'})
    monkeypatch.setattr(application_source, "MAX_DIFF_LENGTH", 1000)
    app_diff = read_app_diff(tmp_path, "main")
    assert (list_renames(app_diff, "go"), list_renames(app_diff, "big")) == ([("run", "b.html:1")], [])


def create_element(tag="a", text="", **attributes):
    return Element(ref=1, parent=None, tag=tag, text=text, attributes=attributes)


@pytest.fixture(scope="module")
def application_directory(tmp_path_factory):
    files = {
        "src/Cart.tsx": '<h1>Basket</h1>\n<button className="btn buy">Buy now</button>\n<a className="btn">More</a>\n',
        "src/List.vue": '<a class="btn">More</a>\n<input class="field" placeholder="-e [x]">\n',
        "pages/cart.ts": "const pay = page.getByText('Pay later');\n",
        "tests/cart.spec.ts": "const label = 'Pay later';\n",
    }
    directory = create_repository(tmp_path_factory.mktemp("app"), files)
    write_files(directory, {"src/New.svelte": '<p>\n<b id="fresh">x</b>\n'})
    return directory


@pytest.mark.parametrize(
    ("element", "expected_location"),
    [
        (create_element("button", "Buy now", **{"class": "btn buy"}), SourceLocation("src/Cart.tsx", 2)),
        (create_element("input", placeholder="-e [x]"), SourceLocation("src/List.vue", 2)),
        (create_element("b", id="fresh"), SourceLocation("src/New.svelte", 2)),
        (create_element("a", "More", **{"class": "btn"}), None),
        (create_element("span", **{"class": "field"}), None),
        (create_element("button", "Pay later"), None),
        (create_element("div"), None),
    ],
)
def test_find_in_application_requires_unique_best_line(application_directory, element, expected_location):
    assert find_in_application(application_directory, element) == expected_location


def test_find_in_application_returns_none_outside_git(tmp_path):
    assert find_in_application(tmp_path, create_element(id="go")) is None


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.html": '<a id="run">\n'}, None),
        ({"README.md": "New\n"}, "changes no markup or translation file"),
        ({"a.html": "<p>Text</p>\n" * 200_000}, "binary or over 2 MB (1, such as `a.html`)"),
    ],
    ids=["usable", "empty", "oversized"],
)
def test_empty_or_partial_diff_has_a_note(tmp_path, files, expected):
    commit_files(create_repository(tmp_path, {"a.html": '<a id="go">\n'}), files)
    notes = []
    read_app_diff(tmp_path, "main", notes.append)
    assert [expected in note for note in notes] == ([True] if expected else [])
