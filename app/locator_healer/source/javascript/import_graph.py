"""The import graph of a repository, and the subset of its files that belongs to the test suite."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache

from tree_sitter import Node

from locator_healer.source.javascript.frameworks.conventions import FrameworkConventions
from locator_healer.source.javascript.modules import ModuleLoader, get_module_name
from locator_healer.source.javascript.syntax import STRING_TYPES, ParsedFile

# This pattern only selects the files to parse, so a match inside a comment costs time but changes no result.
_SPECIFIER = re.compile(rb"""(?:from|import|require)[\s(]*['"`]([^'"`\n]{1,300})['"`]""")
_TEST_CODE_PATH = re.compile(
    r"(?:^|[/._-])(?:e2e|cypress|playwright|tests?|specs?|acceptance|page-?objects?|selectors?|locators?|test-?ids?)"
    r"(?:$|[/._-])",
    re.IGNORECASE,
)
_TRANSLATION_PATH = re.compile(
    r"(?:^|/)(?:locales?|i18n|l10n|lang(?:uage)?s?|translations?|messages)[/.]", re.IGNORECASE
)


@lru_cache(maxsize=200_000)
def is_test_code_path(path: str) -> bool:
    return bool(_TEST_CODE_PATH.search(path))


def is_fixture_path(path: str) -> bool:
    return path.endswith(".json") and "fixture" in posixpath.dirname(path)


class ImportGraph:
    def __init__(self, modules: ModuleLoader, conventions: FrameworkConventions) -> None:
        self._modules = modules
        self._conventions = conventions
        self._importers: dict[str, list[tuple[str, str]]] = {}
        self._paths_by_word: dict[str, list[str]] = {}

    @cached_property
    def _specifiers(self) -> dict[str, set[str]]:
        scripts = self._modules.scripts.items()
        return {
            path: {specifier.decode(errors="replace") for specifier in _SPECIFIER.findall(code)}
            for path, code in scripts
        }

    @cached_property
    def _imports_by_module_name(self) -> dict[str, list[tuple[str, str]]]:
        """The (importer, specifier) pairs by target module name. Relative specifiers need no resolving for this."""
        index = defaultdict(list)
        for path, specifiers in self._specifiers.items():
            for specifier in sorted(specifiers):
                if specifier.startswith("."):
                    target = posixpath.normpath(posixpath.join(posixpath.dirname(path), specifier))
                else:
                    target = self._modules.resolve_import(specifier, path) or specifier.lstrip("@~#")
                index[get_module_name(target.removeprefix(".") if target == "." else target)].append((path, specifier))
        return index

    def _find_importers(self, path: str) -> list[tuple[str, str]]:
        if path not in self._importers:
            candidates = self._imports_by_module_name.get(get_module_name(path), ())
            self._importers[path] = [
                (importer, specifier)
                for importer, specifier in candidates
                if self._modules.may_resolve_to(specifier, importer, path)
            ]
        return self._importers[path]

    def find_import_specifiers(self, path: str) -> Iterator[tuple[ParsedFile, Node]]:
        """Yield each string literal with which another file imports `path`."""
        for importer, specifier in self._find_importers(path):
            if source := self._modules.load_source(importer):
                literals = (fragment.parent for fragment in source.find_tokens(specifier))
                yield from ((source, literal) for literal in literals if literal and literal.type in STRING_TYPES)

    def is_imported(self, path: str) -> bool:
        return bool(self._find_importers(path))

    def find_dependents(self, paths: Iterable[str]) -> set[str]:
        """Return `paths` and all files that import one of them, directly or transitively."""
        return _compute_closure(paths, lambda path: (importer for importer, _ in self._find_importers(path)))

    @cached_property
    def test_code_paths(self) -> list[str]:
        """The scripts that use the framework, or import one that does."""
        uses_framework = self._conventions.code_pattern.search
        return sorted(
            self.find_dependents(path for path, code in self._modules.scripts.items() if uses_framework(code))
        )

    @cached_property
    def suite_paths(self) -> list[str]:
        """The test code, its transitive imports, and the fixture files."""

        def list_imports(path: str) -> Iterable[str]:
            return filter(
                None, (self._modules.resolve_import(specifier, path) for specifier in self._specifiers.get(path, ()))
            )

        paths = self._modules.paths if self._conventions.has_fixture_files else ()
        fixtures = filter(is_fixture_path, paths)
        return sorted(_compute_closure(self.test_code_paths, list_imports).union(fixtures))

    def is_used_by_application(self, path: str) -> bool:
        """Return whether the application also uses `path`, a file that the suite imports."""
        if path.endswith(".json") and _TRANSLATION_PATH.search(path) and not is_test_code_path(path):
            return True
        non_suite_dependents = self.find_dependents([path]).difference(self.suite_paths)
        return not all(map(is_test_code_path, non_suite_dependents))

    def count_word(self, word: str) -> int:
        """Count the occurrences of `word` in the suite's files."""
        needle = word.encode(errors="replace")
        return sum((self._modules.read_content(path) or b"").count(needle) for path in self.suite_paths)

    def find_sources_containing(self, word: str) -> Iterator[ParsedFile]:
        """Yield the suite's files that contain `word`, without parsing any other."""
        if word not in self._paths_by_word:
            needle = word.encode(errors="replace")
            self._paths_by_word[word] = [
                path for path in self.suite_paths if needle in (self._modules.read_content(path) or b"")
            ]
        return filter(None, map(self._modules.load_source, self._paths_by_word[word]))


def _compute_closure(start: Iterable[str], get_neighbors: Callable[[str], Iterable[str]]) -> set[str]:
    visited = set(start)
    pending = list(visited)
    while pending:
        unvisited = set(get_neighbors(pending.pop())) - visited
        visited |= unvisited
        pending += unvisited
    return visited
