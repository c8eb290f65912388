import json
import sqlite3

import pytest

from locator_healer.backtest import pipeline
from locator_healer.backtest.pairing import find_changed_pairs
from locator_healer.backtest.pipeline import BacktestOptions, run_backtest
from locator_healer.core.errors import InputError
from locator_healer.source.javascript.syntax import ParsedFile
from tests.support.projects import run_git_command, run_healer, write_files

IMPORT = "import { test, expect } from '@playwright/test';\n"


def find_locator_pairs(before, after):
    old, new = ParsedFile("a.ts", before.encode()), ParsedFile("a.ts", after.encode())
    spans = ((old_span, new_span) for old_span, new_span in find_changed_pairs(old, new) if not old_span.is_text)
    return sorted(
        (before[old_span.start : old_span.end], after[new_span.start : new_span.end]) for old_span, new_span in spans
    )


def build_spec(*lines, title="a"):
    return f"test('{title}', async ({{ page }}) => {{\n" + "".join(f"  await {line};\n" for line in lines) + "});\n"


A, B, C, D = (f"page.locator('#{name}')" for name in ("save", "store", "quantity-field", "amount"))
ROLE = "page.getByRole('button', { name: 'Go' })"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (build_spec(f"{A}.click()"), build_spec(f"{ROLE}.click()"), [(A, ROLE)]),
        (build_spec(f"{A}.click()", f"{C}.click()"), build_spec(f"{B}.click()", f"{D}.click()"), [(C, D), (A, B)]),
        (build_spec(f"{A}.fill('x')"), build_spec(f"{C}.hover()", f"{B}.fill('y')"), [(A, B)]),
        (build_spec(f"{A}.click()"), build_spec(f"{ROLE}.first().click()", f"{B}.click()"), [(A, B)]),
        (build_spec(f"{A}.click()"), build_spec(f"{B}.click()", title="b"), [(A, B)]),
        (build_spec(f"expect({A}).toHaveText('a')"), build_spec(f"expect({B}).toHaveText('b')"), [(A, B)]),
        (
            build_spec(f"{A}.click()"),
            build_spec("page.goto('/')", title="new") + build_spec(f"{ROLE}.click()"),
            [(A, ROLE)],
        ),
        (f"class P {{ a = {A}; b = {C}; }}", f"class P {{ n = {ROLE}; a = {B}; b = {C}; }}", [(A, B)]),
        (f"const p = {{ a: () => {A} }};", f"const p = {{ n: 1, a: () => {ROLE} }};", [(A, ROLE)]),
        (
            "cy.get('a').should('exist').find('b');",
            "cy.get('a').should('exist').find('c');",
            [("find('b')", "find('c')")],
        ),
        ("cy.getByCy('a').click();", "cy.contains('Go').click();", [("cy.getByCy('a')", "cy.contains('Go')")]),
        (
            "cy.get('a').within(() => { cy.get('b').click(); });",
            "cy.get('main').within(() => { cy.get('b').click(); });",
            [("cy.get('a')", "cy.get('main')")],
        ),
        # Neighbouring lines that have nothing to do with each other.
        (build_spec(f"{A}.click()"), build_spec(f"expect({B}).toBeVisible()"), []),
        (build_spec(f"{A}.click()"), build_spec(f"{B}.fill('x')"), []),
        (build_spec(f"{A}.click()", f"{C}.click()"), build_spec(f"{C}.click()", f"{A}.click()"), []),
        (build_spec(f"{A}.click()", "page.reload()"), build_spec("page.reload()", f"{B}.click()"), []),
        (f"class P {{ a = {A}; }}", f"class P {{ other = {ROLE}; }}", []),
        (
            build_spec("page.goto('/orders')", f"{A}.click()", title="an order is saved"),
            build_spec(
                "logIn(page, ADMIN)", "openMenu(page, 'Reports', { wide: true })", f"{ROLE}.click()", title="exports"
            ),
            [],
        ),
        # No change of locator.
        (build_spec(f"{A}.click()"), build_spec('page\n    .locator(\n "#save",\n)\n    .click()'), []),
        ("cy.get('a').click();", "cy.get('a', { timeout: 9 }).click();", []),
        ("users.find((u) => u.a); map.get('a');", "users.find((u) => u.b); map.get('b');", []),
    ],
)
def test_locators_are_paired_by_their_position_in_the_tree(before, after, expected):
    assert find_locator_pairs(before, after) == expected


def commit_files(directory, files, message="Change"):
    write_files(directory, files)
    run_git_command(directory, "add", "--all")
    run_git_command(directory, "commit", "--quiet", f"--message={message}")
    return run_git_command(directory, "rev-parse", "HEAD").strip()


def build_suite_files(version):
    return {
        "e2e/shop.spec.ts": IMPORT
        + f"""import {{ IDS, open }} from './ids';
test('buys {version}', async ({{ page }}) => {{
  await page.goto('/{version}');
  await page.fill('#name-{version}', 'Ann {version}');
  await page.locator(IDS.save).click();
  await open(page, 'Tab {version}');
  await expect(page.getByRole('status')).toHaveText(IDS.saved + '{version}');
}});""",
        "e2e/ids.ts": f"""export const IDS = {{ save: '#save-{version}', saved: 'Saved {version}' }};
export const open = (on, name) => on.getByRole('tab', {{ name }}).click();""",
        "cypress/e2e/a.cy.js": f"it('a', () => {{ cy.fixture('ids').then((i) => cy.get(i.go).type('{version}')); }});",
        "cypress/fixtures/ids.json": json.dumps({"go": f"#go-{version}", "unused": version}),
        "src/form.test.jsx": f"it('a', () => {{ expect(screen.getByText('{version}')).toBeTruthy(); }});",
        "src/form.js": f"export const form = $('form').find('#{version}');",
    }


@pytest.fixture
def repository(tmp_path):
    directory = tmp_path / "shop"
    directory.mkdir()
    run_git_command(directory, "init", "--quiet", "--initial-branch=main")
    commit_files(directory, build_suite_files("a"))
    commit_files(directory, build_suite_files("b"))
    return directory


def mine_repository(directory, **options):
    return run_backtest(BacktestOptions(directory, directory.parent / "b.db", **options), lambda _: None)


def test_changes_are_found_wherever_the_locator_is_defined_and_other_texts_are_not(repository):
    run_git_command(repository, "remote", "add", "origin", "https://user:s3cret@example.invalid/acme/shop.git")
    mine_repository(repository)
    with sqlite3.connect(repository.parent / "b.db") as database:
        rows = database.execute("SELECT test_file, line, framework, old_locator, new_locator FROM changes").fetchall()
        origins = database.execute("SELECT DISTINCT repository, commit_hash, parent_hash FROM changes").fetchall()
    assert rows == [
        ("cypress/fixtures/ids.json", 1, "cypress", '"#go-a"', '"#go-b"'),
        ("e2e/ids.ts", 1, "playwright", "'#save-a'", "'#save-b'"),
        ("e2e/shop.spec.ts", 5, "playwright", "'#name-a'", "'#name-b'"),
        ("e2e/shop.spec.ts", 7, "playwright", "'Tab a'", "'Tab b'"),
    ]
    assert origins == [("acme/shop", *run_git_command(repository, "rev-parse", "HEAD", "HEAD~").split())]


def test_a_renamed_file_and_a_merged_branch_count_once(repository):
    statements = [f"page.goto('/page/{number}')" for number in range(9)]
    start = commit_files(repository, {"e2e/ü b.spec.ts": IMPORT + build_spec(*statements, f"{A}.click()")})
    run_git_command(repository, "switch", "--quiet", "--create", "side")
    (repository / "e2e/ü b.spec.ts").unlink()
    commit_files(repository, {"e2e/ü c.spec.ts": IMPORT + build_spec(*statements, f"{B}.click()")})
    run_git_command(repository, "switch", "--quiet", "main")
    run_git_command(repository, "merge", "--quiet", "--no-ff", "--message=Merge", "side")
    [row] = mine_repository(repository, revisions=f"{start}..main").rows
    assert (row["test_file"], row["old_locator"], row["new_locator"]) == ("e2e/ü c.spec.ts", A, B)


def test_mining_resumes_where_it_was_interrupted(repository, monkeypatch):
    commit_files(repository, build_suite_files("c"))
    mined_hashes, find_locator_changes = [], pipeline.find_locator_changes

    def interrupt_second_call(history, commit, modified):
        mined_hashes.append(commit.hash)
        if len(mined_hashes) == 2:
            raise KeyboardInterrupt
        return find_locator_changes(history, commit, modified)

    monkeypatch.setattr(pipeline, "BATCH_SIZE", 1)
    monkeypatch.setattr(pipeline, "find_locator_changes", interrupt_second_call)
    with pytest.raises(KeyboardInterrupt):
        mine_repository(repository)
    assert len(mine_repository(repository).rows) == len(mine_repository(repository).rows) == 8
    assert mined_hashes == run_git_command(repository, "rev-parse", "HEAD", "HEAD~", "HEAD~").split()


def test_the_command_prints_progress_and_what_to_do_next(repository):
    process = run_healer(repository, "backtest", "--db", "../out/b.db")
    assert process.returncode == 0, process.stderr
    assert "Mining: 0 of 1 commits" in process.stderr
    assert "4 locator changes in 1 of 1 commit" in process.stdout
    assert "--setup" in process.stdout
    assert run_git_command(repository, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE notes (text)", "another program's"),
        ("PRAGMA user_version = 2", "has version 2"),
        (None, "not a database"),
    ],
)
def test_a_file_that_is_not_a_backtest_database_is_not_modified(repository, script, message):
    path = repository.parent / "b.db"
    if script is None:
        path.write_text("Notes that matter.\n" * 20)
    else:
        if "version" in script:
            mine_repository(repository)
        with sqlite3.connect(path) as database:
            database.execute(script)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        mine_repository(repository)
    assert path.read_bytes() == before


def test_invalid_input_is_named(repository, tmp_path):
    with pytest.raises(InputError, match="no commits for 'nope'"):
        mine_repository(repository, revisions="nope")
    with pytest.raises(InputError, match="not in a git repository"):
        mine_repository(tmp_path)
