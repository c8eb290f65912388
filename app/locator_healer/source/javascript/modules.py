"""Loads the repository's modules on demand, searches their text and resolves import specifiers."""

import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from tree_sitter import Node

from locator_healer.source.files import SourceFiles
from locator_healer.source.javascript.literals import decode_literal
from locator_healer.source.javascript.syntax import (
    SCRIPT_SUFFIXES,
    SOURCE_SUFFIXES,
    ParsedFile,
    get_children,
    get_field,
    get_property_key,
)

MAX_CONFIG_DEPTH = 12
_SOURCE_SUFFIXES_BY_OUTPUT = {".js": (".ts", ".tsx"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}
_DEPENDENCY_SECTIONS = ("dependencies", "devDependencies", "peerDependencies")
_RUNNER_PACKAGES = ("playwright", "playwright-core", "cypress")
"""npm packages that count as dependencies even if no package.json lists them."""


class ModuleLoader:
    def __init__(self, files: SourceFiles) -> None:
        self._files = files
        self._contents: dict[str, bytes | None] = {}
        self._sources: dict[str, ParsedFile] = {}
        self._paths_by_word: dict[str, list[str]] = {}
        self._configs: dict[str, dict[str, Any]] = {}
        self._resolved_imports: dict[tuple[str, str], str | None] = {}

    def read_content(self, path: str) -> bytes | None:
        if path not in self._contents:
            self._contents[path] = self._files.read_file(path)
        return self._contents[path]

    def load_source(self, path: str | None) -> ParsedFile | None:
        if path is None or not path.endswith(SOURCE_SUFFIXES) or (content := self.read_content(path)) is None:
            return None
        if path not in self._sources:
            self._sources[path] = ParsedFile(path, content)
        return self._sources[path]

    @cached_property
    def all_paths(self) -> frozenset[str]:
        """The paths of all file types, except files that git ignores, such as generated specs."""
        return frozenset(self._files.list_paths())

    @cached_property
    def paths(self) -> list[str]:
        return sorted({path for path in self.all_paths if path.endswith(SOURCE_SUFFIXES)})

    @cached_property
    def scripts(self) -> dict[str, bytes]:
        paths = (path for path in self.paths if path.endswith(SCRIPT_SUFFIXES) and not path.endswith(".d.ts"))
        return {path: content for path in paths if (content := self.read_content(path))}

    def find_paths_containing(self, word: str) -> list[str]:
        if word not in self._paths_by_word:
            needle = word.encode(errors="replace")
            self._paths_by_word[word] = [path for path, content in self.scripts.items() if needle in content]
        return self._paths_by_word[word]

    def find_sources_containing(self, word: str) -> Iterator[ParsedFile]:
        """Yield the scripts that contain `word`, without parsing any other."""
        return filter(None, map(self.load_source, self.find_paths_containing(word)))

    def resolve_import(self, specifier: str, importer: str) -> str | None:
        """Return the repository path that `specifier` refers to in the file `importer`, or None."""
        key = specifier, posixpath.dirname(importer)
        if key not in self._resolved_imports:
            self._resolved_imports[key] = next(filter(None, map(self._resolve_file, self._iter_base_paths(*key))), None)
        return self._resolved_imports[key]

    def may_resolve_to(self, specifier: str, importer: str, path: str) -> bool:
        """Return whether `specifier` may refer to `path`.

        An unresolved alias, which a bundler may define, matches if it ends in the module name of `path`.
        """
        if (resolved := self.resolve_import(specifier, importer)) or specifier.startswith("."):
            return resolved == path
        return not self.is_package(specifier, importer) and _get_stem(specifier).lstrip("@~#") == get_module_name(path)

    def is_package(self, specifier: str, importer: str) -> bool:
        name = _get_package_name(specifier)
        if name.startswith(("node:", "@playwright/")) or name in _RUNNER_PACKAGES:
            return True
        manifests = (
            self._load_config(path) for path in _iter_ancestor_paths(posixpath.dirname(importer), "package.json")
        )
        return any(
            name in _get_section(manifest, section) for manifest in manifests for section in _DEPENDENCY_SECTIONS
        )

    def resolve_fixture(self, name: str, importer: str) -> str | None:
        """Return the JSON file that `cy.fixture(name)` loads, from the fixture directory nearest to `importer`."""
        path_suffix = "/" + name.removesuffix(".json") + ".json"
        candidates = [
            path for path in self.paths if path.endswith(path_suffix) and "fixture" in path.removesuffix(path_suffix)
        ]
        return max(candidates, key=lambda path: len(posixpath.commonpath([path, importer])), default=None)

    def _iter_base_paths(self, specifier: str, directory: str) -> Iterator[str]:
        if specifier.startswith("."):
            yield posixpath.join(directory, specifier)
            return
        for config in _iter_ancestor_paths(directory, "tsconfig.json", "jsconfig.json"):
            options = self._load_compiler_options(config, MAX_CONFIG_DEPTH)
            base = options.get("baseUrl", options.get("pathsBase", ""))
            yield from (
                posixpath.join(base, target) for target in _map_specifier(_get_section(options, "paths"), specifier)
            )
            if "baseUrl" in options:
                yield posixpath.join(base, specifier)
        if specifier.startswith("#"):
            for manifest in _iter_ancestor_paths(directory, "package.json"):
                targets = _map_specifier(_get_section(self._load_config(manifest), "imports"), specifier)
                yield from (posixpath.join(posixpath.dirname(manifest), target) for target in targets)
        elif not specifier.startswith(("node:", "@playwright/")):
            yield from self._iter_workspace_paths(specifier)

    def _iter_workspace_paths(self, specifier: str) -> Iterator[str]:
        name = _get_package_name(specifier)
        if (path := self._workspace_manifests.get(name)) is None:
            return
        manifest = self._load_config(path)
        subpath = "." + specifier.removeprefix(name)
        targets = [*_map_specifier(_get_section(manifest, "exports"), subpath)]
        if subpath == ".":
            targets += _flatten_targets([manifest.get(key) for key in ("exports", "main", "module")])
        for target in (*targets, subpath, f"src/{subpath}"):
            yield posixpath.join(posixpath.dirname(path), target)

    @cached_property
    def _workspace_manifests(self) -> dict[str, str]:
        manifests = (path for path in self.paths if posixpath.basename(path) == "package.json")
        return {name: path for path in manifests if isinstance(name := self._load_config(path).get("name"), str)}

    def _resolve_file(self, base_path: str) -> str | None:
        base_path = posixpath.normpath(base_path)
        stem, suffix = posixpath.splitext(base_path)
        candidates = [
            *([base_path] if suffix in SOURCE_SUFFIXES else []),
            *(stem + extension for extension in _SOURCE_SUFFIXES_BY_OUTPUT.get(suffix, ())),
            *(base_path + extension for extension in SOURCE_SUFFIXES),
            *(posixpath.normpath(f"{base_path}/index{extension}") for extension in SCRIPT_SUFFIXES),
        ]
        return next((path for path in candidates if self.read_content(path) is not None), None)

    def _load_compiler_options(self, path: str, depth: int) -> dict[str, Any]:
        """Return `paths` and `baseUrl`, following `extends`, and `pathsBase`, the directory that declares `paths`."""
        config = self._load_config(path)
        directory = posixpath.dirname(path)
        options: dict[str, Any] = {}
        for parent in _flatten_targets(config.get("extends")) if depth else ():
            base_paths = (
                [posixpath.join(directory, parent)] if parent.startswith(".") else self._iter_workspace_paths(parent)
            )
            if extended := next(filter(None, map(self._resolve_file, base_paths)), None):
                options |= self._load_compiler_options(extended, depth - 1)
        own_options = _get_section(config, "compilerOptions")
        if isinstance(own_options.get("baseUrl"), str):
            options["baseUrl"] = posixpath.join(directory, own_options["baseUrl"])
        if "paths" in own_options:
            options |= {"paths": own_options["paths"], "pathsBase": directory}
        return options

    def _load_config(self, path: str) -> dict[str, Any]:
        if path not in self._configs:
            source = self.load_source(path)
            value = (
                _parse_json_node(source, root_value, MAX_CONFIG_DEPTH)
                if source and (root_value := get_json_value_node(source))
                else None
            )
            self._configs[path] = value if isinstance(value, dict) else {}
        return self._configs[path]


def get_json_value_node(source: ParsedFile) -> Node | None:
    return next((value for statement in get_children(source.root) for value in get_children(statement)), None)


def get_module_name(path: str) -> str:
    """Return the name under which `path` is imported: its stem or, for an index file, its directory's name."""
    return posixpath.basename(posixpath.dirname(path)) if _get_stem(path) == "index" else _get_stem(path)


def _get_stem(path: str) -> str:
    stem, suffix = posixpath.splitext(posixpath.basename(path))
    return stem if suffix in SOURCE_SUFFIXES else stem + suffix


def _get_package_name(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def _iter_ancestor_paths(directory: str, *names: str) -> Iterator[str]:
    parts = directory.split("/") if directory else []
    return ("/".join([*parts[:depth], name]) for depth in range(len(parts), -1, -1) for name in names)


def _get_section(config: dict[str, Any], name: str) -> dict[str, Any]:
    value = config.get(name)
    return value if isinstance(value, dict) else {}


def _map_specifier(patterns: dict[str, Any], specifier: str) -> Iterator[str]:
    """Yield the targets of `paths`, `imports` or `exports` for `specifier`: exact patterns, then longest prefixes."""
    for pattern in sorted(patterns, key=lambda pattern: ("*" in pattern, -pattern.find("*"))):
        head, star, tail = pattern.partition("*")
        if specifier == pattern or (star and specifier.startswith(head) and specifier.endswith(tail)):
            wildcard_text = specifier[len(head) : len(specifier) - len(tail)]
            yield from (target.replace("*", wildcard_text) for target in _flatten_targets(patterns[pattern]))


def _flatten_targets(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = [item for condition, item in value.items() if condition != "types" and not condition.startswith(".")]
    if isinstance(value, list):
        return [string for item in value for string in _flatten_targets(item)]
    return [value] if isinstance(value, str) else []


def _parse_json_node(source: ParsedFile, node: Node | None, depth: int) -> Any:
    """Return the strings, lists and dicts of `node`. Config files may have comments, which `json` rejects."""
    if node is None or not depth:
        return None
    if node.type == "object":
        pairs = get_children(node)
        return {
            get_property_key(get_field(pair, "key")) or "": _parse_json_node(
                source, get_field(pair, "value"), depth - 1
            )
            for pair in pairs
        }
    if node.type == "array":
        return [_parse_json_node(source, element, depth - 1) for element in get_children(node)]
    return decode_literal(source, node, (node.start_byte + 1, node.end_byte - 1)) if node.type == "string" else None
