"""Structural rules that import-linter's layers cannot express."""

import ast
from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

from locator_healer.runners.registry import ADAPTERS

ROOT = Path(__file__).parents[1]
FRAMEWORK_NAMES = {adapter.framework for adapter in ADAPTERS}
ADAPTER_PACKAGES = tuple(type(adapter).__module__.removesuffix("adapter") for adapter in ADAPTERS)


@cache
def parse_package(directory):
    """Return the syntax tree of each module under `directory`, by dotted name. A package is its `__init__`."""
    modules = {}
    for path in sorted(directory.rglob("*.py")):
        parts = path.relative_to(directory.parent).with_suffix("").parts
        modules[".".join(parts).removesuffix(".__init__")] = ast.parse(path.read_bytes(), path)
    assert modules
    return modules


def parse_app():
    return parse_package(ROOT / "app/locator_healer")


def list_imports(tree, module_names):
    """Yield the modules among `module_names` that `tree` imports anywhere: lazily, conditionally or in a function."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in module_names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"relative import on line {node.lineno}"
            for alias in node.names:
                if (submodule := f"{node.module}.{alias.name}") in module_names:
                    yield submodule
                elif node.module in module_names:
                    yield node.module


def find_import_cycle(modules):
    graph = {name: set(list_imports(tree, modules)) for name, tree in modules.items()}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return None


def is_framework_literal(node):
    match node:
        case ast.Constant(value=str(text)):
            return text.lower() in FRAMEWORK_NAMES
        case ast.Tuple() | ast.List() | ast.Set():
            return any(map(is_framework_literal, node.elts))
    return False


def find_framework_checks(tree):
    """Yield each node of `tree` that compares, matches or subscripts with the name of a framework."""
    for node in ast.walk(tree):
        match node:
            case ast.Compare():
                operands = [node.left, *node.comparators]
            case ast.MatchValue():
                operands = [node.value]
            case ast.Subscript() if ast.unparse(node.value) != "Literal":
                operands = [node.slice]
            case ast.Call(func=ast.Attribute(attr="get" | "startswith" | "endswith")):
                operands = node.args[:1]
            case _:
                continue
        if any(map(is_framework_literal, operands)):
            yield node


def find_duplicate_classes(modules):
    locations = defaultdict(list)
    for name, tree in modules.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                locations[node.name].append(f"{name}:{node.lineno}")
    return {class_name: definitions for class_name, definitions in locations.items() if len(definitions) > 1}


def test_modules_have_no_import_cycle():
    assert find_import_cycle(parse_app()) is None


def test_only_adapters_check_the_name_of_a_framework():
    violations = [
        f"{name}:{node.lineno}: {ast.unparse(node)}"
        for name, tree in parse_app().items()
        if not name.startswith(ADAPTER_PACKAGES)
        for node in find_framework_checks(tree)
    ]
    assert not violations, "\n".join(violations)


def test_class_names_are_unique():
    assert find_duplicate_classes(parse_app() | parse_package(ROOT / "tests/support")) == {}


@pytest.mark.parametrize(
    "source",
    [
        "import app.first",
        "lazy from app.first import name",
        "if TYPE_CHECKING:\n    from app import first",
        "def load():\n    from app.first import name",
    ],
)
def test_each_kind_of_import_closes_a_cycle(source):
    modules = {"app": "", "app.first": "from app.second import name", "app.second": source}
    cycle = find_import_cycle({name: ast.parse(text) for name, text in modules.items()})
    assert set(cycle) == {"app.first", "app.second"}


@pytest.mark.parametrize(
    ("source", "expected_count"),
    [
        ("framework == 'cypress'", 1),
        ("name != 'Playwright'", 1),
        ("'cypress' in frameworks", 1),
        ("framework in ('jest', 'cypress')", 1),
        ("match framework:\n    case 'cypress': pass", 1),
        ("METHODS['playwright']", 1),
        ("METHODS.get('playwright')", 1),
        ("Failure('cypress', title)", 0),
        ("Literal['playwright', 'cypress']", 0),
    ],
)
def test_each_kind_of_framework_check_is_found(source, expected_count):
    assert len(list(find_framework_checks(ast.parse(source)))) == expected_count


def test_a_class_defined_in_two_modules_is_found():
    modules = {"first": ast.parse("class Run: ..."), "second": ast.parse("class Job: ...\nclass Run: ...")}
    assert find_duplicate_classes(modules) == {"Run": ["first:1", "second:2"]}
