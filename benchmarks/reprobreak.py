"""Reads each locator of ReproBreak, and edits each row's old locator into its new one inside a spec.

python -m benchmarks.reprobreak PATH/locator_changes.csv [--list]
"""

import csv
import json
import re
import sys
import zlib
from collections import defaultdict
from pathlib import Path

from locator_healer.locators.model import Dialect
from locator_healer.locators.printer import format_plain_selector
from locator_healer.source.files import MemoryFiles
from locator_healer.source.javascript.syntax import ParsedFile, get_children, get_node_text
from locator_healer.source.protocol import UneditableLocator
from locator_healer.source.registry import apply_text_edits, create_codebase

SPEC = "e2e/shop.spec.ts"
HEADER = "\ufeff// Prüfung 😀\r\n"
CALL_PREFIX = "\r\ntest('buys', async ({ page }) => {\r\n  await "
CALL_SUFFIX = ' /* stays */ .then(done);\r\n  console.log("#same", `text`);\r\n});'
COMMANDS = b"Cypress.Commands.add('getByTestId', (id) => cy.get(`[data-testid=\"${id}\"]`));"
MEMBER_PATH = re.compile(r"[A-Za-z_$][\w$]*(\.[A-Za-z_$][\w$]*|\[\d+\]|\['[^']*'\])*")


def extract_call(code):
    """Return `code` if it parses as one JavaScript call, without the surplus `)` of many rows; otherwise None."""
    for candidate in (code, code.removesuffix(")")):
        root = ParsedFile("row.ts", candidate.encode()).root
        statements = get_children(root)
        if not root.has_error and len(statements) == 1 and get_children(statements[0])[0].type == "call_expression":
            return candidate
    return None


def declare_constants(code):
    """Return declarations that give each variable in `code` a distinct string. Computed values stay unresolved."""
    tree = {}
    pending = get_children(get_children(get_children(ParsedFile("row.ts", code.encode()).root)[0])[0].children[-1])
    while pending:
        node = pending.pop()
        if node.type in ("template_string", "template_substitution", "object", "pair", "binary_expression"):
            pending += get_children(node)[node.type == "pair" :]
        elif node.type not in ("string_fragment", "true", "false") and MEMBER_PATH.fullmatch(get_node_text(node)):
            *owners, name = re.findall(r"(?<=')[^']+(?='\])|[\w$]+", get_node_text(node))
            scope = tree
            for owner in owners:
                scope = scope.setdefault(owner, {}) if isinstance(scope, dict) else None
            if isinstance(scope, dict):
                scope.setdefault(name, f"v{zlib.crc32(get_node_text(node).encode()):x}")
    return " ".join(
        f"const {name} = {json.dumps(value)};" for name, value in tree.items() if name not in ("page", "this")
    )


def detect_dialect(code):
    return Dialect("cypress" if code.startswith("cy") else "playwright")


def read_last_occurrence(content, dialect):
    codebase = create_codebase(MemoryFiles({SPEC: content, "support/commands.js": COMMANDS}), dialect)
    return codebase, next(reversed(codebase.list_occurrences(SPEC)), None)


def build_spec(code):
    return (HEADER + declare_constants(code) + CALL_PREFIX + code + CALL_SUFFIX).encode()


def classify_edit(old_code, new_code):
    before, dialect = build_spec(old_code), detect_dialect(old_code)
    (codebase, old), (_, new) = (
        read_last_occurrence(before, dialect),
        read_last_occurrence(build_spec(new_code), detect_dialect(new_code)),
    )
    if old is None or new is None:
        return "not edited: a locator was not read"
    if old.locator == new.locator:
        same = (old.is_exact and new.is_exact) or _find_computed_arguments(old_code) == _find_computed_arguments(
            new_code
        )
        return (
            "right: it is the same locator, so nothing changes" if same else "not edited: only a computed value differs"
        )
    if not new.is_exact and not _find_computed_arguments(new_code) <= _find_computed_arguments(old_code):
        return "not edited: the new locator brings in a computed value"
    rewrite = codebase.rewrite_locator(old.links, new.locator)
    if isinstance(rewrite, UneditableLocator):
        return f"not edited: {rewrite.message}"
    after = apply_text_edits(before, rewrite.text_edits, SPEC)
    if any(text_edit.file != SPEC for text_edit in rewrite.text_edits):
        return "not edited: the edit is made in the custom command"
    if _extract_surrounding_code(after) != _extract_surrounding_code(before):
        return "WRONG: other bytes changed"
    reread = read_last_occurrence(after, dialect)[1]
    # `page.click` and a constant take a test id as the attribute selector that it stands for.
    selectors = {format_plain_selector(occurrence.locator, dialect) for occurrence in (reread, new) if occurrence}
    is_same = reread and (reread.locator == new.locator or (len(selectors) == 1 and None not in selectors))
    return "right: edited" if is_same else "WRONG: another locator"


def _find_computed_arguments(code):
    """Return the calls, binary expressions and subscripts among the arguments in `code`."""
    source = ParsedFile("row.ts", code.encode())
    nodes = [
        *source.find_nodes_by_type("call_expression")[:-1],
        *source.find_nodes_by_type("binary_expression"),
        *source.find_nodes_by_type("subscript_expression"),
    ]
    return {"".join(get_node_text(node).split()) for node in nodes}


def _extract_surrounding_code(content):
    """Return the parts of `content` that an edit must not change: all but the call and the constants' values."""
    head, _, rest = content.decode().partition(CALL_PREFIX)
    return re.sub(r"""(?<=[=:] )("(\\.|[^"\\])*"|'(\\.|[^'\\])*')""", "", head), rest.endswith(CALL_SUFFIX)


def main(path, *flags):
    with Path(path).open(encoding="utf-8", newline="") as file:
        rows = [(extract_call(row["old_locator"]), extract_call(row["new_locator"])) for row in csv.DictReader(file)]
    locators = [code for row in rows for code in row if code]
    unread = [code for code in locators if read_last_occurrence(build_spec(code), detect_dialect(code))[1] is None]
    print(f"{2 * len(rows)} locators, {len(locators)} well-formed, {len(unread)} of those not read", *unread, sep="\n")
    rows_by_category = defaultdict(list)
    for row in filter(all, rows):
        rows_by_category[classify_edit(*row)].append(row)
    total = sum(map(len, rows_by_category.values()))
    correct_count = sum(
        len(category_rows) for category, category_rows in rows_by_category.items() if category.startswith("right")
    )
    print(f"{len(rows)} rows, {total} well-formed, {correct_count / total:.2%} of those right")
    for category, category_rows in sorted(rows_by_category.items(), key=lambda item: -len(item[1])):
        print(f"{len(category_rows):6} {len(category_rows) / total:7.2%}  {category}")
        for old, new in (
            category_rows[:: len(category_rows) // 25 + 1] if flags and not category.startswith("right") else ()
        ):
            print(f"{'':18}{old}  ->  {new}")


if __name__ == "__main__":
    main(*sys.argv[1:])
