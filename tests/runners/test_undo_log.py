"""The undo log reverts what a run wrote, and nothing else. Plain Node.js, with no runner."""

import pytest

from locator_healer.runners.protection.session import protect_checkout
from tests.support.projects import write_files
from tests.support.protection import (
    create_checkout,
    list_session_directories,
    read_tree,
    run_logged_script,
    run_restore_commands,
)

LARGE_CONTENT = "0123456789" * 20_000
CLOSE_STREAM = "await new Promise((resolve) => stream.end().on('close', resolve));"


@pytest.fixture
def root(tmp_path):
    files = {"a.txt": "original", "large.txt": LARGE_CONTENT, "data/b.txt": "b", "data/deep/c.txt": "c"}
    (tmp_path / "checkout").mkdir()
    (tmp_path / "checkout/link.txt").symlink_to("a.txt")
    (tmp_path / "checkout/data-link").symlink_to("data")
    return create_checkout(tmp_path / "checkout", files)


def run_session(root, *scripts):
    with protect_checkout(root, "heal") as session:
        for script in scripts:
            run_logged_script(root, script)
        return " ".join(session.collect_notes())


REVERTED_SCRIPTS = {
    "sync": "fs.writeFileSync('a.txt', 'x'); fs.appendFileSync('a.txt', 'ff', 'hex'); fs.writeFileSync('new', 'é');",
    "callback": """
        await new Promise((resolve) => fs.writeFile('a.txt', 'x', resolve));
        await new Promise((resolve) => fs.appendFile('large.txt', 'x', resolve));
        await new Promise((resolve) => fs.rm('data', { recursive: true }, resolve));""",
    "promise": """
        await fs.promises.writeFile(require('url').pathToFileURL('a.txt'), Buffer.alloc(2e6));
        await fs.promises.truncate(Buffer.from('large.txt'), 5);
        await fs.promises.rm('data', { recursive: true });""",
    "iterable": """
        await fs.promises.writeFile('a.txt', require('stream').Readable.from(['x', 'y']));
        await fs.promises.appendFile('large.txt', ['x', 'y']);""",
    "concurrent appends": "await Promise.all([...'abcdefgh'].map((text) => fs.promises.appendFile('a.txt', text)));",
    "concurrent writes": "await Promise.all([...'abcdefgh'].map((text) => fs.promises.writeFile('a.txt', text)));",
    "stream": f"""
        const stream = fs.createWriteStream('a.txt');
        for (let index = 0; index < 50; index++) {{ stream.write('x'.repeat(5000)); await new Promise(setImmediate); }}
        {CLOSE_STREAM}""",
    "file handle stream": f"""
        const stream = (await fs.promises.open('a.txt', 'a')).createWriteStream(); stream.write('x'); {CLOSE_STREAM}""",
    "descriptor": """
        const descriptor = fs.openSync('a.txt', fs.constants.O_RDWR);
        fs.writeSync(descriptor, 'X', 2); fs.writeSync(descriptor, Buffer.from('abc'), 1, 1);
        fs.writevSync(descriptor, [Buffer.from('p'), Buffer.from('q')], 20); fs.ftruncateSync(descriptor, 4);
        fs.fchmodSync(descriptor, 0o600); fs.writeFileSync(descriptor, 'z');""",
    "file handle": """
        const handle = await fs.promises.open('a.txt', 'w');
        await handle.write('x'); await handle.writeFile('y'); await fs.promises.appendFile(handle, 'z');
        await handle.chmod(0o700); await handle.truncate(1); await handle.close();""",
    "write after rename": """
        const descriptor = fs.openSync('temporary', 'w'); fs.renameSync('temporary', 'a.txt');
        fs.writeSync(descriptor, 'x');""",
    "rename": "fs.renameSync('data', 'moved'); fs.renameSync('large.txt', 'moved/b.txt');",
    "copy": """
        fs.copyFileSync('large.txt', 'a.txt'); fs.cpSync('data', 'x/y', { recursive: true });
        await fs.promises.cp('data/deep', 'data/copy', { recursive: true });""",
    "directories": """
        fs.mkdirSync('x/y/z', { recursive: true }); fs.writeFileSync(fs.mkdtempSync('x/t-') + '/f', '');
        await fs.promises.mkdtemp('t-');""",
    "type change": """
        fs.rmSync('data', { recursive: true }); fs.writeFileSync('data', '');
        fs.unlinkSync('a.txt'); fs.mkdirSync('a.txt'); fs.writeFileSync('a.txt/x', '');""",
    "chmod": "fs.chmodSync('a.txt', 0o400); fs.chmodSync('large.txt', 0o755); fs.chmodSync('data', 0o500);",
    "retargeted symlink": "fs.rmSync('link.txt'); fs.symlinkSync('data/b.txt', 'link.txt');",
    "write through symlinks": "fs.writeFileSync('link.txt', 'x'); fs.writeFileSync('data-link/new', 'x');",
    "dangling symlink": "fs.symlinkSync('target', 'dangling'); fs.writeFileSync('dangling', 'x');",
    "file replaced by a hard link": "fs.unlinkSync('a.txt'); fs.linkSync('large.txt', 'a.txt');",
    "directory replaced by a symlink": "fs.rmSync('data/deep', { recursive: true }); fs.symlinkSync('.', 'data/deep');",
    "failed calls": """
        require('assert').throws(() => fs.writeFileSync('a.txt', 'x', { flag: 'wx' }), { code: 'EEXIST' });
        require('assert').throws(() => fs.writeFileSync('a.txt', 5), { code: 'ERR_INVALID_ARG_TYPE' });
        await require('assert').rejects(fs.promises.rename('missing', 'a.txt'), { code: 'ENOENT' });""",
    "kill with an open stream": """
        await new Promise((resolve) => fs.createWriteStream('a.txt').write('x', resolve)); kill();""",
}


@pytest.mark.parametrize("name", REVERTED_SCRIPTS)
def test_writes_of_the_run_are_reverted(root, name):
    write_files(root, {"data/b.txt": "uncommitted"})
    expected_tree = read_tree(root)
    assert run_session(root, REVERTED_SCRIPTS[name]) == ""
    assert read_tree(root) == expected_tree
    assert list_session_directories(root) == []


@pytest.mark.parametrize(
    ("function_name", "shell_command", "expected_content"),
    [
        ("writeFile", "printf abc > a.txt", "original"),
        ("writeFile", ": > a.txt", "original"),
        ("appendFile", "printf abc >> a.txt", "original"),
        ("writeFile", "printf user > a.txt", "user"),
        ("appendFile", "printf ORIGINALabc > a.txt", "ORIGINALabc"),
    ],
)
def test_an_interrupted_write_is_reverted_only_if_the_file_holds_a_prefix_of_it(
    root, function_name, shell_command, expected_content
):
    script = f"""fs.{function_name} = () => {{ shell('{shell_command}'); kill(); }};
        installUndoLog(); fs.{function_name}('a.txt', 'abcdef', () => {{}});"""
    notes = run_session(root, script)
    assert (root / "a.txt").read_text() == expected_content
    assert ("`a.txt`" in notes) == (expected_content != "original")


@pytest.mark.parametrize(
    ("script", "path", "expected_content"),
    [
        ("fs.writeFileSync('a.txt', 'test'); shell('printf user > a.txt');", "a.txt", "user"),
        ("fs.unlinkSync('a.txt'); shell('printf user > a.txt');", "a.txt", "user"),
        ("fs.renameSync('a.txt', 'new'); shell('printf user > new');", "new", "user"),
        ("fs.mkdirSync('new'); fs.writeFileSync('new/a', ''); shell('printf user > new/b');", "new/b", "user"),
        ("const f = fs.openSync('a.txt', 'w'); shell('printf user > a.txt'); fs.closeSync(f);", "a.txt", "user"),
        (
            "const promise = new Promise((resolve) => fs.write(fs.openSync('a.txt', 'w'), 'test', resolve));"
            "while (fs.readFileSync('a.txt', 'utf8') !== 'test');"
            "shell('printf user > a.txt'); await promise;",
            "a.txt",
            "user",
        ),
        (
            "fs.appendFileSync('large.txt', 'x'); shell('sleep 0.02; printf U | dd of=large.txt conv=notrunc');",
            "large.txt",
            f"U{LARGE_CONTENT[1:]}x",
        ),
    ],
    ids=["overwrite", "recreate", "renamed", "new directory", "open descriptor", "pending write", "large file"],
)
def test_a_later_write_by_the_user_is_kept_and_named(root, script, path, expected_content):
    assert f"`{path}`" in run_session(root, script)
    assert (root / path).read_text() == expected_content
    assert not (root / "new/a").exists()


@pytest.mark.parametrize(
    "script",
    [
        "fs.writeFileSync('a.txt', 'one'); shell('printf user > a.txt'); fs.writeFileSync('a.txt', 'two');",
        "fs.writeFileSync('a.txt', 'one'); shell('printf user > a.txt'); fs.rmSync('a.txt');",
        "const f = fs.openSync('a.txt', 'a'); shell('printf user > a.txt'); fs.writeSync(f, 'two');",
    ],
)
def test_an_edit_between_two_writes_is_restored_and_the_original_is_recoverable(root, script):
    notes = run_session(root, script)
    assert (root / "a.txt").read_text() == "user"
    run_restore_commands(notes)
    assert (root / "a.txt").read_text() == "original"


def test_an_edit_between_two_runs_is_restored(root):
    with protect_checkout(root, "heal"):
        run_logged_script(root, "fs.writeFileSync('a.txt', 'one');")
        write_files(root, {"a.txt": "user"})
        run_logged_script(root, "fs.writeFileSync('a.txt', 'two');")
    assert (root / "a.txt").read_text() == "user"


def test_nothing_is_restored_through_a_parent_that_became_a_symlink(root, tmp_path):
    write_files(tmp_path, {"other/b.txt": "test", "other/new": "test"})
    expected_tree = read_tree(tmp_path / "other")
    script = """fs.writeFileSync('data/b.txt', 'test'); fs.writeFileSync('data/new', 'test');
        fs.rmSync('data/deep', { recursive: true }); shell('rm -r data; ln -s ../other data');"""
    notes = run_session(root, script)
    assert read_tree(tmp_path / "other") == expected_tree
    assert "`data/b.txt`" in notes and "`data/deep/c.txt`" in notes


def test_nothing_is_restored_through_a_file_that_became_a_symlink(root):
    write_files(root, {"data/b.txt": "test"})
    assert "`a.txt`" in run_session(root, "fs.writeFileSync('a.txt', 'test'); shell('ln -sf data/b.txt a.txt');")
    assert (root / "a.txt").is_symlink()
    assert (root / "data/b.txt").read_text() == "test"


def test_a_file_outside_the_checkout_is_restored_if_it_was_linked_or_moved_into_it(root, tmp_path):
    write_files(tmp_path, {"other/linked": "linked", "other/moved": "moved"})
    (root / ".env").symlink_to("../other/linked")
    expected_tree = read_tree(tmp_path)
    assert run_session(root, "fs.writeFileSync('.env', 'x'); fs.renameSync('../other/moved', 'moved');") == ""
    assert read_tree(tmp_path) == expected_tree


def test_appends_of_parallel_workers_are_reverted(root):
    script = """const worker = `const fs = require('fs'); (${installUndoLog})();
          for (let index = 0; index < 200; index++) fs.appendFileSync('a.txt', 'line');`;
        const { execFile } = require('child_process');
        await Promise.all([1, 2, 3].map(() => require('util').promisify(execFile)('node', ['-e', worker])));"""
    assert run_session(root, script) == ""
    assert (root / "a.txt").read_text() == "original"
