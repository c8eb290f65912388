"""Access to the files that the released version wrote (fixtures/golden), and comparison with them as raw JSON."""

import json
import sqlite3
from contextlib import closing

from tests.support import projects
from tests.support.projects import FIXTURES

GOLDEN = FIXTURES / "golden"


def read_golden_json(name):
    return json.loads((GOLDEN / name).read_bytes())


def restore_database(name, path):
    """Create the SQLite database `path` from the golden SQL dump `name`."""
    with closing(sqlite3.connect(path)) as database:
        database.executescript((GOLDEN / name).read_text(encoding="utf-8"))
    return path


def query_database(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def run_healer(directory, *arguments, **variables):
    """Run the command line in `directory`, assert exit status 0, and return the completed process."""
    process = projects.run_healer(directory, *arguments, **variables)
    assert process.returncode == 0, process.stdout + process.stderr
    return process


def find_differences(expected, actual, type_only_keys=(), path="$"):
    """Yield each JSON path at which `actual` lacks a key of `expected` or has another value.

    `actual` may have additional keys. For a key in `type_only_keys`, only the type of the value is compared.
    """
    match expected, actual:
        case dict(), dict():
            for key, value in expected.items():
                if key not in actual:
                    yield f"{path}.{key} is missing"
                elif key not in type_only_keys or type(value) is not type(actual[key]):
                    yield from find_differences(value, actual[key], type_only_keys, f"{path}.{key}")
        case list(), list() if len(expected) == len(actual):
            for index, item in enumerate(expected):
                yield from find_differences(item, actual[index], type_only_keys, f"{path}[{index}]")
        case _ if expected != actual or isinstance(expected, bool) != isinstance(actual, bool):
            yield f"{path} is {actual!r}, expected {expected!r}"


def assert_compatible(expected, actual, type_only_keys=()):
    differences = list(find_differences(expected, actual, type_only_keys))
    assert not differences, "\n".join(differences)
