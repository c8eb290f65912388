import pytest

from locator_healer.locators.model import Dialect
from locator_healer.locators.selectors import parse_selector
from locator_healer.locators.stability import compute_stability, get_locator_strategy
from locator_healer.locators.volatility import extract_static_text, is_generated_token

GENERATED_TOKENS = """
:r3: «r1» _r_3_ radix-:r1: mui-12 ember123 react-select-2-input mat-input-0 cdk-overlay-1 ext-gen12 rc_select_0
el-id-123-4 ui-id-1 downshift-0-input pn_id_1 v-0 input-12 j_idt12 gwt-uid-3 __BVID__12 mce_0 form-field_123456789
jss12 makeStyles-root-12 ng-tns-c12-3 data-v-abc123 svelte-1x2y3z css-1abcde css-vubbuv css-1hw9j7s-MuiButton-root
sc-bdVaJa Button_root__a1B2c styles_btn__XyZab _button_1x2y3_12 kQwErT x1n2onr6 headlessui-menu-button-3 a3f9c2e1
"""
AUTHORED_TOKENS = """
id_item_set-0-code col-md-6 h1 step2 address1 oauth2 i18n-menu row-17 card__title MuiButton-root runTime id_password1
field-address1 input-line2 e2e-login base64Input toDoId card__isNew sc-button mat-button s3Bucket ipv4Address facade
v2-banner btnOK p95 user_r_name
"""


def compute_score(selector, dialect=Dialect()):  # noqa: B008
    return compute_stability(parse_selector(selector), dialect).score


def test_generated_tokens_are_distinguished_from_authored_tokens():
    assert [token for token in GENERATED_TOKENS.split() if not is_generated_token(token)] == []
    assert [token for token in AUTHORED_TOKENS.split() if is_generated_token(token)] == []


def test_strategy_ranking():
    strategy_by_selector = {
        "[data-testid=save]": "test-id",
        'internal:role=button[name="Save"i]': "role",
        'internal:attr=[placeholder="Save"i]': "placeholder",
        "text=Save": "text",
        "#save": "id",
        ".save": "class",
        "//div/button[@id='save']": "xpath",
        "div > button:nth-child(2)": "tag",
    }
    scores = [compute_score(selector) for selector in strategy_by_selector]
    assert scores == sorted(set(scores), reverse=True)
    assert [get_locator_strategy(parse_selector(selector), Dialect()) for selector in strategy_by_selector] == list(
        strategy_by_selector.values()
    )


@pytest.mark.parametrize(
    ("safe_selector", "risky_selector", "reason"),
    [
        ("#save", "#mui-12", "`mui-12` looks generated"),
        (".save", ".mt-4", "`mt-4` describes styling"),
        (".tab", ".active", "`active` describes styling"),
        (".save", ".save >> nth=2", "A position"),
        ("[data-field=a]", "[aria-rowindex='2']", "A position"),
        (".save", ".save >> nth=0", "first or last"),
        ("#form .save", "#form > .save", "parent"),
        ("#save", "button#save", "extra tag"),
        ("text=Inbox", "text=Inbox (3)", "a count"),
        ("text=Hello", "text=" + "Hello and welcome " * 4, "long text"),
        ("//body/p", "xpath=/html/body/p", "root"),
    ],
)
def test_each_risk_lowers_the_score_and_adds_a_reason(safe_selector, risky_selector, reason):
    assert compute_score(risky_selector) < compute_score(safe_selector)
    assert reason in " ".join(compute_stability(parse_selector(risky_selector), Dialect()).reasons)
    assert reason not in " ".join(compute_stability(parse_selector(safe_selector), Dialect()).reasons)


def test_class_or_id_scope_caps_the_score():
    save = "role=button[name='Save']"
    assert (
        compute_score(f".modal >> {save}")
        < compute_score(".modal")
        < compute_score(f"#modal >> {save}")
        < compute_score("#modal")
    )
    assert compute_score("#modal") < compute_score(f"form >> {save}") < compute_score(f"role=dialog >> {save}")


@pytest.mark.parametrize("attribute", ["data-test-subj", "data-qa-id", "testid", "data-cy-row-action"])
def test_widespread_attributes_are_test_ids(attribute):
    assert compute_score(f"[{attribute}=save]") == compute_score("[data-testid=save]")


def test_configured_attribute_is_a_test_id():
    assert (
        compute_score("[data-hook=save]", Dialect(test_id_attribute="data-hook"))
        > 0.9
        > compute_score("[data-hook=save]")
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Inbox (3)", "Inbox"),
        ("3 items left", "items left"),
        ("Updated 5 minutes ago", "Updated"),
        ("Due Jan 5, 2024", "Due"),
        ("Checkout $12.00", "Checkout"),
        ("Email *", "Email"),
        ("\uf0c7 Save", "Save"),
        ("Enable 2FA", "Enable 2FA"),
        ("保存", "保存"),
        ("12:30 PM", ""),
    ],
)
def test_extract_static_text(text, expected):
    assert extract_static_text(text) == expected
