"""Changes after which no edit is right, however alike another element looks."""

from tests.support.match_cases.builders import (
    MatchCase,
    locate_by_label,
    locate_by_role,
    locate_by_test_id,
    locate_by_text,
)


def build_relabeled_case(old, new, keys=""):
    """The button keeps its place, its looks and these keys."""
    html = f'<h1>Details</h1><button class="btn primary" {keys}>[[{old}|{new}]]</button><button>Help</button>'
    return MatchCase(locate_by_role("button", old, exact=True), html)


def build_table_case(row, before, after):
    old, new = ("".join(map(row.format, records)) for records in (before, after))
    return f"<table>[[{old}|{new}]]</table>"


REMOVED_ELEMENT_CASES = {
    "neighbour with a longer name": MatchCase(
        "#export", '[[<button id="export">Export</button>|]]<button id="export-settings">Export settings</button>'
    ),
    "neighbour with a shorter name": MatchCase(
        locate_by_role("button", "Save as template"), "<button>Save</button>[[<button>Save as template</button>|]]"
    ),
    "neighbour with the same verb": MatchCase(
        "#share-by-link",
        '[[<button id="share-by-link">Share by link</button>'
        '|]]<button id="share-by-email" class="share">Share by email</button>',
    ),
    "neighbour with the same noun": MatchCase(
        locate_by_test_id("invoice-print"),
        '[[<button data-testid="invoice-print">Print</button>|]]<button data-testid="invoice-open">Invoice</button>',
    ),
    "neighbour slides into its position": MatchCase(
        "//main/div/button[3]",
        "<div>[[<button>Bold</button>|]]<button>Italic</button>[[<button>Strike</button>|]]</div>",
    ),
    "same field in another group": MatchCase(
        "#billing-phone",
        '<fieldset><legend>Billing</legend><label>City <input id="billing-city"></label>'
        '[[<label>Phone <input id="billing-phone"></label>|]]</fieldset>'
        '<fieldset><legend>Shipping</legend><label>Phone <input id="shipping-phone"></label></fieldset>',
        "fill",
    ),
    "same field in an unnamed group": MatchCase(
        "#guest-email",
        '<form><h2>Newsletter</h2><label>Email <input name="email"></label></form>'
        '<form><h2>Guest</h2><label>Name <input id="guest-name"></label>'
        '[[<label>Email <input id="guest-email"></label>|]]</form>',
        "fill",
    ),
    "same button in another form": MatchCase(
        "#profile .save",
        '<form id="profile"><h2>Profile</h2><input>[[<button class="save">Save</button>|]]</form>'
        '<form id="alerts"><h2>Alerts</h2><input><button class="save">Save</button></form>',
    ),
    "whole form gone, another remains": MatchCase(
        "#profile >> " + locate_by_role("button", "Save"),
        '[[<form id="profile"><h2>Profile</h2><input><button>Save</button></form>|]]'
        '<form id="alerts"><h2>Alerts</h2><input><button>Save</button></form>',
    ),
    "dialog did not open": MatchCase(
        locate_by_role("dialog") + " >> " + locate_by_role("button", "Delete"),
        '<button>Delete</button>[[<div role="dialog"><p>Sure?</p><button>Delete</button></div>|]]',
    ),
    "confirmation field gone": MatchCase(
        "#password-confirm",
        '<label>Password <input id="password" type="password"></label>'
        '[[<label>Confirm password <input id="password-confirm" type="password"></label>|]]',
        "fill",
    ),
    "field gone, a second one remains": MatchCase(
        "#email",
        '[[<label>Email <input id="email"></label>|]]<label>Backup email <input id="backup-email"></label>',
        "fill",
    ),
    "field gone, its repetition remains": MatchCase(
        "#new-email",
        '[[<label>New email <input id="new-email"></label>'
        '|]]<label>Confirm new email <input id="new-email-confirm"></label>',
        "fill",
    ),
    "other checkbox": MatchCase(
        "#accept-newsletter",
        '[[<label><input type="checkbox" id="accept-newsletter">I accept the newsletter</label>|]]'
        '<label><input type="checkbox" id="accept-terms">I accept the terms</label>',
        "check",
    ),
    "only a heading has its words": MatchCase(
        locate_by_role("button", "Import contacts"),
        "<h2>Import contacts</h2>[[<button>Import contacts</button>|<p>Retired.</p>]]",
    ),
    "only a help link has its words": MatchCase(
        "#import-contacts",
        '[[<button id="import-contacts">Import contacts</button>|]]<a href="/docs/7">Learn how to import contacts</a>',
    ),
    "stranger takes its place": MatchCase(
        locate_by_test_id("card-duplicate"),
        '<button class="tool">Rename</button>'
        '<button class="tool" data-testid="card-[[duplicate">Duplicate|pin">Pin]]</button>',
    ),
    "unnamed neighbour with another icon": MatchCase(
        ".tool-2",
        '<button class="tool tool-1"><i class="icon-star"></i></button>[[<button class="tool tool-2">'
        '<i class="icon-bell"></i></button>|]]',
    ),
    "tab gone, a button elsewhere has its name": MatchCase(
        locate_by_role("tab", "Settings"),
        '<aside><button>Settings</button></aside><b role="tab">Content</b>[[<b role="tab">Settings</b>|]]',
    ),
    "other provider": MatchCase(
        locate_by_role("button", "Continue with Google"),
        "[[<button>Continue with Google</button>|]]<button>Continue with Apple</button>",
    ),
    "submit gone, search remains": MatchCase(
        "#order button[type=submit]",
        '<form><input name="q"><button type="submit">Search</button></form>'
        '[[<form id="order"><input><button type="submit">Order</button></form>|]]',
    ),
}

DIFFERENT_ACTION_CASES = {
    "delete, archive": build_relabeled_case("Delete mail", "Archive mail"),
    "delete, archive, with the same id": build_relabeled_case("Delete mail", "Archive mail", 'id="main-action"'),
    "enable, disable": build_relabeled_case("Enable alerts", "Disable alerts", 'id="alerts-toggle"'),
    "CSV, PDF": build_relabeled_case("Export as CSV", "Export as PDF", 'data-testid="export"'),
    "staging, production, with the same label": MatchCase(
        "#deploy-staging", '<button id="deploy-[[staging|production]]">Deploy</button>'
    ),
    "one, all": build_relabeled_case("Delete backup", "Delete all backups"),
    "save, publish": build_relabeled_case("Save", "Save and publish"),
    "draft dropped": build_relabeled_case("Save draft", "Save"),
    "negated": build_relabeled_case("Save", "Don't save"),
    "prefix": build_relabeled_case("Pin message", "Unpin message"),
    "monthly, yearly": build_relabeled_case("Subscribe monthly", "Subscribe yearly"),
    "another amount": build_relabeled_case("Donate $10", "Donate $100"),
    "another year": MatchCase(
        locate_by_role("link", "Annual report 2023"), '<a href="/[[2023|2024]].pdf">Annual report [[2023|2024]]</a>'
    ),
    "another object": build_relabeled_case("Delete comment", "Delete account"),
    "another object, with the same id": build_relabeled_case("Delete comment", "Delete account", 'id="delete"'),
    "another recipient": build_relabeled_case("Send to customer", "Send to supplier"),
    "another verb": build_relabeled_case("Approve request", "Escalate request"),
    "another language": build_relabeled_case("Auftrag bestätigen", "Auftrag stornieren"),
    "id says another job": MatchCase("#mail-delete", '<button id="mail-[[delete">Delete|archive">Archive]]</button>'),
    "id alike, label says another job": MatchCase(
        "#approve-btn", '<button id="approve-[[btn">Approve|button">Reject]]</button>'
    ),
    "id alike, label names another object": MatchCase(
        "#remove-btn",
        '<button id="remove-[[btn">Remove track|button">Delete my account]]</button>',
        definition_names=("removeTrack",),
    ),
    "field for the other end": MatchCase(
        locate_by_label("Minimum price"), "<label>[[Minimum|Maximum]] price <input></label>", "fill"
    ),
    "field in another unit": MatchCase(
        locate_by_label("Weight (kg)"), "<label>Weight ([[kg|lb]]) <input></label>", "fill"
    ),
}

DIFFERENT_DATA_CASES = {
    "row named by text": MatchCase(
        'tr:has-text("Bo Diddley") >> ' + locate_by_role("button"),
        build_table_case(
            "<tr><td>{}</td><td><button>Edit</button></td></tr>", ["Ada", "Bo Diddley"], ["Ada", "Bo Jackson"]
        ),
    ),
    "only one row is left": MatchCase(
        locate_by_role("row", "INV-1042") + " >> " + locate_by_role("button", "Pay"),
        build_table_case("<tr><td>{}</td><td><button>Pay</button></td></tr>", ["INV-1041", "INV-1042"], ["INV-1041"]),
    ),
    "number in a test id": MatchCase(
        locate_by_test_id("ship-7311"),
        build_table_case(
            '<tr><td>{0}</td><td><button data-testid="ship-{0}">Ship</button></td></tr>', [7310, 7311], [7310, 7312]
        ),
    ),
    "name in a test id": MatchCase(
        locate_by_test_id("add-to-cart-bike-light"),
        build_table_case(
            '<tr><td>{0}</td><td><button data-testid="add-to-cart-{0}">Add to cart</button></td></tr>',
            ["backpack", "bike-light", "bike-lock"],
            ["backpack", "bike-lock"],
        ),
    ),
    "name in a label": MatchCase(
        locate_by_role("button", "Edit Sales North"),
        build_table_case(
            '<tr><td>{0}</td><td><button aria-label="Edit {0}">Edit</button></td></tr>',
            ["Sales North", "Sales South", "Legal"],
            ["Sales South", "Legal"],
        ),
    ),
    "the only record is another": MatchCase(
        locate_by_role("button", "Open project Apollo"),
        build_table_case("<tr><td>{0}</td><td><button>Open project {0}</button></td></tr>", ["Apollo"], ["Gemini"]),
    ),
    "shorter list": MatchCase(
        ".ticket >> nth=2 >> " + locate_by_role("button"),
        build_table_case('<tr class="ticket"><td>{}</td><td><button>Assign</button></td></tr>', "ABC", "AB"),
    ),
    "shorter list of targets": MatchCase(
        ".ticket >> nth=2", build_table_case('<tr class="ticket"><td>{}</td></tr>', "ABC", "AB")
    ),
    "cell": MatchCase(
        locate_by_role("cell", "Oslo"),
        build_table_case("<tr><td>{}</td><td>1</td></tr>", ["Oslo", "Rome"], ["Rome", "Bern"]),
    ),
}

REGRESSION_CASES = {
    "name lost": MatchCase(
        locate_by_role("button", "Zoom in"), '<button class="zoom-in" [[aria-label="Zoom in"|]]><svg></svg></button>'
    ),
    "label detached": MatchCase(
        locate_by_label("VAT number"),
        '<label for="vat">VAT number</label><input id="vat[[|-number]]" name="vat_number">',
        "fill",
    ),
    "translation key": build_relabeled_case("Pay now", "basket.actions.pay_now"),
    "translation key in capitals": build_relabeled_case("Pay now", "PAY_NOW"),
    "unfilled template": build_relabeled_case("Invite Ada", "Invite {{name}}"),
    "undefined": build_relabeled_case("Invite Ada", "Invite undefined"),
}

NOT_ACTIONABLE_CASES = {
    "renamed and disabled": MatchCase("#sign-btn", '<button id="sign-[[btn"|button" disabled]]>Sign contract</button>'),
    "folded away": MatchCase(
        locate_by_role("button", "Print document"),
        "<button>Print settings</button><div [[|hidden]]><button>Print document</button></div>",
    ),
    "under a backdrop": MatchCase(
        "#book-btn",
        '<button id="book-[[btn|button]]">Book</button>[[|<div style="position: fixed; inset: 0">'
        "<button>Accept cookies</button></div>]]",
    ),
}

DIFFERENT_TEXT_CASES = {
    "negated": MatchCase(
        locate_by_text("Payment accepted"), '<p class="result">Payment [[|not ]]accepted</p>', "to.be.visible"
    ),
    "reworded": MatchCase(
        locate_by_role("heading", "Welcome to your dashboard"),
        "<h1>Welcome to [[your|the]] dashboard</h1>",
        "to.be.visible",
    ),
    "another message": MatchCase(
        locate_by_text("Saved"), '<p role="alert">[[Saved|Quota exceeded]]</p>', "to.be.visible"
    ),
}
