"""Changes after which the element is still there, and must be found."""

from tests.support.match_cases.builders import (
    MatchCase,
    locate_by_label,
    locate_by_placeholder,
    locate_by_role,
    locate_by_test_id,
    locate_by_text,
)

LOGIN = """<form><h1>Sign in</h1><label>Email <input {}></label><label>Password <input type="password" {}></label>
<button {}>Sign in</button><a href="/forgot">Forgot your password?</a></form>"""


def render_rows(row, names=("Ada Lovelace", "Bo Diddley", "Cy Young")):
    """A table in which `{it}` marks the second row's target."""
    cells = (row.format(name=name, n=n, it="it" * (n == 2)) for n, name in enumerate(names, 1))
    return f"<table>{''.join(cells)}</table>"


LOCATOR_ONLY_CASES = {
    "id respelled": MatchCase("#login-btn", LOGIN.format("", "", 'it id="[[login-btn|loginButton]]"')),
    "id replaced by a synonym": MatchCase("#login-btn", LOGIN.format("", "", 'it id="[[login-btn|signin-submit]]"')),
    "id dropped, wording says the same": MatchCase("#login", LOGIN.format("", "", 'it [[id="login"|]]')),
    "id generated, label says the same": MatchCase("#email", LOGIN.format('it id="[[email|:r1:]]"', "", ""), "fill"),
    "id abbreviated": MatchCase("#txtPwd", LOGIN.format('id="txtEmail"', 'it id="[[txtPwd|mui-2]]"', ""), "fill"),
    "id loses its form's prefix": MatchCase(
        "#login-email", LOGIN.format('it [[id="login-email"|name="email"]]', "", ""), "fill"
    ),
    "id of the only submit button": MatchCase(
        "#submit-btn", LOGIN.format("", "", 'it [[id="submit-btn"|type="submit"]]'), previous_selector="[type=password]"
    ),
    "test id gains a prefix": MatchCase(
        locate_by_test_id("save"),
        '<button it data-testid="[[|profile-]]save">Save</button>'
        '<button data-testid="[[|profile-]]cancel">Cancel</button>',
    ),
    "test id moves to another attribute": MatchCase(
        "[data-cy=new-todo]", '<input it data-[[cy|testid]]="new-todo"><input data-[[cy|testid]]="search">', "fill"
    ),
    "test id moves to the wrapper": MatchCase(
        "input[data-testid=coupon]",
        '<div [[|data-testid="coupon"]]><input it [[data-testid="coupon"|]]></div><input name="note">',
        "fill",
    ),
    "class follows a new convention": MatchCase(
        ".cart-checkout",
        '<a href="/shop" class="cart[[-|__]]back">Back</a><a it href="/pay" class="cart[[-|__]]checkout">Checkout</a>',
    ),
    "class has a new hash": MatchCase(
        ".Toolbar_print__a1B2c",
        '<button class="Toolbar_share__[[q9Zx1|m3Kd8]]">↗</button>'
        '<button it class="Toolbar_print__[[a1B2c|x7Yw9]]">⎙</button>',
    ),
    "styling class changed beside a name": MatchCase(
        'button.btn-default:has-text("Export")',
        '<button it class="btn-[[default|secondary]]">Export</button>'
        '<button class="btn-[[default|secondary]]">Import</button>',
    ),
    "framework prefix of an attribute": MatchCase(
        '[data-dismiss="modal"]',
        '<div role="dialog"><p>Sure?</p><button it data-[[|bs-]]dismiss="modal">Close</button>'
        "<button>Save</button></div>",
    ),
    "link became a button": MatchCase(
        locate_by_role("link", "Settings"),
        '[[<a href="/s">Settings</a>|<button it>Settings</button>]]<button>Profile</button>',
    ),
    "links became tabs": MatchCase(
        locate_by_role("link", "Reviews"),
        '[[<a href="#d">Details</a><a href="#r">Reviews</a>|<b role="tab">Details</b><b it role="tab">Reviews</b>]]'
        "<h2>Reviews</h2>",
    ),
    "input button became a button": MatchCase(
        'input[value="Search"]', '<input name="q">[[<input type="submit" value="Search">|<button it>Search</button>]]'
    ),
    "checkbox became a switch": MatchCase(
        locate_by_role("checkbox", "Dark mode"),
        '<label><input it type="checkbox" [[|role="switch"]]>Dark mode</label><label>'
        '<input type="checkbox">Sounds</label>',
        "check",
    ),
    "text box became a search box": MatchCase(
        locate_by_role("textbox", "Search"),
        '<input it aria-label="Search" [[|type="search"]]><button>Search</button>',
        "fill",
    ),
    "placeholder became a label": MatchCase(
        locate_by_placeholder("City"),
        '[[<input placeholder="Street"><input placeholder="City">|<label>Street <input></label>'
        "<label>City <input it></label>]]",
        "fill",
    ),
    "placeholder reworded": MatchCase(
        locate_by_placeholder("Enter your email"),
        '<input it type="email" placeholder="[[Enter your email|Email address]]"><input placeholder="Name">',
        "fill",
    ),
    "title became an aria-label": MatchCase(
        '[title="Zoom in"]',
        '<button it [[title|aria-label]]="Zoom in">+</button><button [[title|aria-label]]="Zoom out">-</button>',
    ),
    "text became an icon with a name": MatchCase(
        locate_by_text("Refresh"), '[[<button>Refresh</button>|<button it aria-label="Refresh"><svg></svg></button>]]'
    ),
    "icon font replaced": MatchCase(
        ".fa-trash",
        '<button><i class="[[fa fa|bi bi]]-pencil"></i></button><button it>'
        '<i it class="[[fa fa|bi bi]]-trash"></i></button>',
    ),
    "sign in became log in": MatchCase(
        locate_by_role("button", "Sign in"), "<button it>[[Sign in|Log in]]</button><button>Sign up</button>"
    ),
    "verb replaced by a synonym": MatchCase(
        locate_by_role("button", "Add user"), "<button it>[[Add|New]] user</button><button>Import users</button>"
    ),
    "noun replaced by a synonym": MatchCase(
        locate_by_role("button", "Add to cart"),
        "<button it>Add to [[cart|basket]]</button><button>Add to wish list</button>",
    ),
    "label shortened": MatchCase(
        locate_by_role("button", "Save changes"), "<button it>Save[[ changes|]]</button><button>Cancel</button>"
    ),
    "label loses its object": MatchCase(
        locate_by_role("button", "Create project"),
        "<h1>New project</h1><button it>Create[[ project|]]</button><button>Cancel</button>",
    ),
    "label gains its object": MatchCase(
        locate_by_role("button", "Save", exact=True),
        "<h1>Profile</h1><button it>Save[[| profile]]</button><button>Cancel</button>",
    ),
    "label gains a count": MatchCase(
        locate_by_role("link", "Inbox", exact=True), '<a it href="/in">Inbox[[| (3)]]</a><a href="/out">Sent</a>'
    ),
    "count in a label changed": MatchCase(
        locate_by_role("link", "Cart (2)"), '<a it href="/cart">Cart ([[2|3]])</a><a href="/orders">Orders</a>'
    ),
    "label gains a shortcut": MatchCase(
        '[aria-label="Bold"]',
        '<button it aria-label="Bold[[| (Ctrl+B)]]">B</button><button aria-label="Italic[[| (Ctrl+I)]]">I</button>',
    ),
    "label made longer for screen readers": MatchCase(
        '[aria-label="Next"]',
        '<button aria-label="[[Previous|Go to previous page]]">‹</button>'
        '<button it aria-label="[[Next|Go to next page]]">›</button>',
    ),
    "case and punctuation": MatchCase(
        locate_by_role("button", "Don't Save...", exact=True),
        "<button it>[[Don't Save...|Don’t save…]]</button><button>Save</button>",
    ),
    "spelling corrected": MatchCase(
        locate_by_label("Adress"), "<label>[[Adress|Address]] <input it></label><label>Town <input></label>", "fill"
    ),
    "field label shortened": MatchCase(
        locate_by_label("Email address"),
        "<label>Email[[ address|]] <input it></label><label>Name <input></label>",
        "fill",
    ),
    "words in another language reordered": MatchCase(
        locate_by_role("button", "Datei hochladen"),
        "<button it>[[Datei hochladen|Hochladen: Datei]]</button><button>Abbrechen</button>",
    ),
    "container renamed": MatchCase(
        "#checkout-form >> " + locate_by_role("button", "Continue"),
        '<form id="[[checkout-form|checkout]]"><input><button it>Continue</button></form>',
    ),
    "container renamed beside a twin": MatchCase(
        "#billing-form .save",
        '<form id="shipping[[-form|]]"><input><button class="save">Save</button></form>'
        '<form id="billing[[-form|]]"><input><button it class="save">Save</button></form>',
    ),
    "container lost its name": MatchCase(
        ".navbar-right >> " + locate_by_text("Pricing"),
        '<div class="[[navbar-right|css-1x9k2p]]"><a it href="/pricing">Pricing</a><a href="/blog">Blog</a></div>',
    ),
    "wrapper added under a child selector": MatchCase(
        "#filters > button.apply",
        '<div id="filters"><input>[[|<div>]]<button it class="apply">Apply</button>[[|</div>]]</div>',
    ),
    "moved out of its container": MatchCase(
        "#toolbar >> " + locate_by_role("button", "Export report"),
        '<div id="toolbar"><button>Filter</button>[[<button>Export report</button></div>|</div>'
        "<button it>Export report</button>]]",
    ),
    "dialog library replaced": MatchCase(
        ".modal-footer >> " + locate_by_role("button", "Save"),
        '<button>Save</button><div role="dialog" aria-modal="true"><h2>Rename</h2><input>'
        '<div class="[[modal-footer|DialogActions-root]]"><button>Cancel</button><button it>Save</button></div></div>',
    ),
    "control renamed in its row": MatchCase(
        'tr:has-text("Bo Diddley") .edit-link',
        render_rows(
            "<tr><td>{name}</td><td>"
            '<a {it} class="[[edit-link|row-edit]]" href="/{n}">Edit</a> <button>Delete</button></td></tr>'
        ),
    ),
    "rows renamed": MatchCase(
        '.user-row:has-text("Bo Diddley") >> ' + locate_by_role("button", "Edit"),
        render_rows('<tr class="[[user-row|member]]"><td>{name}</td><td><button {it}>Edit</button></td></tr>'),
    ),
    "table became cards": MatchCase(
        'tr:has-text("Bo") >> ' + locate_by_role("button", "Edit"),
        "[[<table><tr><td>Ada</td><td><button>Edit</button></td></tr><tr><td>Bo</td><td>"
        "<button>Edit</button></td></tr></table>|"
        '<div class="card"><h3>Ada</h3><button>Edit</button></div><div class="card"><h3>Bo</h3>'
        "<button it>Edit</button></div>]]",
    ),
    "numbered id renamed": MatchCase(
        "#edit-2",
        render_rows('<tr><td>{name}</td><td><button {it} id="[[edit|user-edit]]-{n}">Edit</button></td></tr>'),
    ),
    "item of a renamed list": MatchCase(
        ".result-item >> nth=1", render_rows('<tr {it} class="[[result-item|search-result]]"><td>{name}</td></tr>')
    ),
    "address changed": MatchCase(
        'a[href="/account/orders"]',
        '<a it href="/[[account|my]]/orders">Orders</a><a href="/[[account|my]]/returns">Returns</a>',
    ),
    "radio's name changed": MatchCase(
        'input[name="ship"][value="express"]',
        '<label><input type="radio" name="[[ship|delivery]]" value="standard">Standard</label>'
        '<label><input it type="radio" name="[[ship|delivery]]" value="express">Express</label>',
        "check",
    ),
    "select known by its options": MatchCase(
        "#ddl1",
        '<select it id="[[ddl1|a]]"><option>France</option><option>Spain</option></select>'
        '<select id="[[ddl2|b]]"><option>EUR</option></select>',
        "selectOption",
        expected_texts=("Spain",),
    ),
    "hidden file input renamed": MatchCase(
        "#avatar-upload",
        '<button>Choose</button><input it hidden type="file" id="[[avatar-upload|avatarFile]]">',
        "setInputFiles",
    ),
    "hidden copy for small screens": MatchCase(
        "#logout", '<div hidden><a href="/out">Log out</a></div><a it [[id="logout"|]] href="/out">Log out</a>'
    ),
    "the test's name for a generated id": MatchCase(
        "#mui-17",
        '<label>City <input id="mui-[[16|21]]"></label><label>Postcode <input it id="mui-[[17|22]]"></label>',
        "fill",
        definition_names=("postcodeInput",),
    ),
    "asserted message renamed": MatchCase(
        ".error-message",
        '<input><p it class="[[error-message|form-error]]">Email is required</p>',
        "to.have.text",
        expected_texts=("Email is required",),
    ),
    "asserted value keeps only its text": MatchCase(
        "#order-total",
        '<dl><dt>Shipping</dt><dd>€4.00</dd><dt>Total</dt><dd it [[id="order-total"|]]>€42.00</dd></dl>',
        "to.have.text",
        expected_texts=("€42.00",),
    ),
    "asserted heading changed level": MatchCase(
        "h1.page-title", '[[<h1 class="page-title">Orders</h1>|<h2 it class="page-title">Orders</h2>]]', "to.be.visible"
    ),
    "asserted alert became a status": MatchCase(
        locate_by_role("alert"),
        '<p it role="[[alert|status]]">Saved</p><p>Other text</p>',
        "to.have.text",
        expected_texts=("Saved",),
    ),
}

BASELINE_REQUIRED_CASES = {
    "meaningless id replaced": MatchCase(
        "#btn1", '<button it id="[[btn1|a]]">Send invoice</button><button id="[[btn2|b]]">Preview</button>'
    ),
    "position changed": MatchCase(
        "//main/div/button[2]", "[[<div>|<section>]]<button>Cut</button><button it>Copy</button><button>Paste</button>"
    ),
    "unrelated words, same id": MatchCase(
        locate_by_label("Handle"),
        '<label>Name <input id="name"></label><label>[[Handle|Public alias]] <input it id="nick" name="nick"></label>',
        "fill",
    ),
    "unrelated words, same address": MatchCase(
        locate_by_role("link", "Journal"),
        '<a href="/shop">Shop</a><a it href="/posts">[[Journal|Stories]]</a><a href="/us">About</a>',
    ),
    "unnamed control keeps its icon": MatchCase(
        ".b-2",
        '<button class="[[b-1|x]]"><i class="icon-star"></i></button><button it class="[[b-2|x]]">'
        '<i class="icon-bell"></i></button>',
    ),
    "twins told apart by their sections": MatchCase(
        "#f2",
        '<fieldset><legend>Billing</legend><label>City <input [[id="f1"|]]></label></fieldset>'
        '<fieldset><legend>Shipping</legend><label>City <input it [[id="f2"|]]></label></fieldset>',
        "fill",
    ),
    "rows reordered": MatchCase(
        "#r2",
        '[[<table><tr><td>Ada</td><td><button id="r1">Edit</button></td></tr><tr><td>Bo</td><td>'
        '<button id="r2">Edit</button></td></tr>|'
        "<table><tr><td>Bo</td><td><button it>Edit</button></td></tr><tr><td>Ada</td><td>"
        "<button>Edit</button></td></tr>]]</table>",
    ),
    "submit reworded for its form": MatchCase(
        locate_by_role("button", "Submit"),
        '<form><label>Message <input></label><button it type="submit" class="primary">[[Submit|Send message]]</button>'
        '<button type="button">Cancel</button></form>',
        previous_selector="input",
    ),
    "asserted counter with another value": MatchCase(
        ".badge",
        '<a href="/cart">Cart <b it class="[[badge|pill]]">[[2|3]]</b></a><p>Free delivery</p>',
        "to.be.visible",
    ),
}
