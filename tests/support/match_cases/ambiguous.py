"""Locators that now match several elements."""

from tests.support.match_cases.builders import MatchCase, locate_by_label, locate_by_role

RESOLVABLE_CASES = {
    "the newcomer only contains the name": MatchCase(
        locate_by_role("button", "Save"), "[[|<button>Save and close</button>]]<button it>Save</button>"
    ),
    "the newcomer is a button beside the field": MatchCase(
        locate_by_label("Password"),
        '<label>Password <input it type="password"></label>[[|<button aria-label="Show password">*</button>]]',
        "fill",
    ),
    "both lead to one place": MatchCase(
        locate_by_role("link", "Orders"),
        '<a it href="/orders">Orders</a>[[|<aside><a it href="/orders">Orders</a></aside>]]',
    ),
    "one is behind the open dialog": MatchCase(
        locate_by_role("button", "Save"),
        '[[|<button>Save</button>]]<div role="dialog" aria-modal="true"><input><button it>Save</button></div>',
    ),
    "one is under a backdrop": MatchCase(
        locate_by_role("button", "Save"),
        '[[|<button>Save</button>]]<div style="position: fixed; inset: 0"><input><button it>Save</button></div>',
    ),
    "one is in the form that was being filled in": MatchCase(
        locate_by_role("button", "Submit"),
        '[[|<form><input><button>Submit</button></form>]]<form><input id="city"><button it>Submit</button></form>',
        previous_selector="#city",
    ),
    "the test names one": MatchCase(
        locate_by_label("City"),
        "[[|<fieldset><legend>Billing</legend><label>City <input></label></fieldset>]]"
        "<fieldset><legend>Shipping</legend><label>City <input it></label></fieldset>",
        "fill",
        definition_names=("shippingCity",),
    ),
}
RESOLVABLE_WITH_BASELINE_CASES = {
    "a twin in a new section": MatchCase(
        locate_by_role("button", "Add"),
        "[[|<section><h2>Teams</h2><button>Add</button></section>]]<section><h2>People</h2>"
        "<button it>Add</button></section>",
    ),
}
UNRESOLVABLE_CASES = {
    "split in two": MatchCase(
        locate_by_role("button", "Send"),
        "[[<button>Send</button>|<button>Send a test</button><button>Send to everyone</button>]]",
    ),
    "copied into two new sections": MatchCase(
        "#add-address",
        '[[<button id="add-address">Add address</button>|<section><h2>Pick-up</h2>'
        "<button>Add address</button></section>"
        "<section><h2>Drop-off</h2><button>Add address</button></section>]]",
    ),
    "a second row of the same data": MatchCase(
        'tr:has-text("Ada") button',
        "<table><tr><td>Ada</td><td><button>Delete</button></td></tr>[[|<tr><td>Ada</td><td>"
        "<button>Delete</button></td></tr>]]</table>",
    ),
}
