import re

import pytest

from locator_healer.core.locations import TextEdit
from locator_healer.reporting.code_change import expand_text_edit


@pytest.mark.parametrize(
    ("marked_line", "old_code", "new_code"),
    [
        ("await page.getByRole('«a→b»', { name }).fill('pw');", "getByRole('a', { name })", "getByRole('b', { name })"),
        ("const SAVE = '.save«-→__»draft', PASSWORD = 'pw';", "'.save-draft'", "'.save__draft'"),
        ("await logIn(page, '«User→Email»', 'pw');", "'User'", "'Email'"),
        ("await page.«fill('#a', →getByLabel('A').fill(»'pw');", "fill('#a',", "getByLabel('A').fill("),
        ("page.getByText(/«it's→it is»/).fill('pw');", "getByText(/it's/)", "getByText(/it is/)"),
        ("page«.locator('#a')→».getByText('x').fill('pw');", "locator('#a').getByText('x')", "getByText('x')"),
        ("cy.get('ul').find('li').eq(«1→2»).type('pw');", "get('ul').find('li').eq(1)", "get('ul').find('li').eq(2)"),
        ("cy.«byId('a'→contains('Go'»).click();", "byId('a')", "contains('Go')"),
        ("  .«get(\r\n  '#a'→contains(\r\n  'Go'»);", "get( '#a')", "contains( 'Go')"),
    ],
)
def test_text_edit_is_expanded_to_enclosing_locator_code(marked_line, old_code, new_code):
    before, old, new, after = re.split("[«→»]", marked_line)
    assert expand_text_edit(TextEdit("a.ts", 0, old, new, 1, before, after)) == (old_code, new_code)
