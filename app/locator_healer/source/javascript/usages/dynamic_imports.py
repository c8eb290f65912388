"""Finds the files that may load a module through a specifier that is computed at run time."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from glob import escape

from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.syntax import get_arguments, get_field, get_node_text
from locator_healer.source.javascript.values import AbstractValue, Expr, StringValue

_DIRECTORY_LOADERS = ("require.context", "import.meta.glob")
_COMPUTED_IMPORT = re.compile(
    rb"""\b(?:import|require)\s*\((?!\s*(?:'[^'\n]*'|"[^"\n]*")\s*[,)])|require\.context|import\.meta\.glob"""
)
_SCRIPT_EXTENSION = re.compile(r"\.[cm]?[jt]sx?\Z")


def find_dynamic_imports(evaluator: ExpressionEvaluator, paths: list[str]) -> Iterator[tuple[str, str]]:
    """Yield the importing file and a glob of the files that it may load, for each computed import in `paths`."""
    for path in paths:
        is_candidate = _COMPUTED_IMPORT.search(evaluator.modules.read_content(path) or b"")
        source = evaluator.modules.load_source(path) if is_candidate else None
        if source is None:
            continue
        for call in source.find_nodes_by_type("call_expression"):
            loader, arguments = get_node_text(get_field(call, "function")), get_arguments(call)
            if loader in _DIRECTORY_LOADERS:
                yield path, "*"
            elif loader in ("import", "require") and arguments and arguments[0].type != "string":
                for specifier in evaluator.evaluate_expression(Expr(source, arguments[0])):
                    yield path, _build_glob(specifier, path)


def matches_import_glob(path: str, import_glob: str) -> bool:
    """Return whether `import_glob` matches `path`. A specifier may omit the extension and `/index`."""
    stem = posixpath.splitext(path)[0]
    return any(fnmatchcase(candidate, import_glob) for candidate in (path, stem, stem.removesuffix("/index")))


def _build_glob(specifier: AbstractValue, importer: str) -> str:
    if not isinstance(specifier, StringValue):
        return "*"
    pattern = "".join("*" if segment.text is None else escape(segment.text) for segment in specifier.segments)
    pattern = _SCRIPT_EXTENSION.sub("", pattern)
    if pattern.startswith("."):
        return posixpath.normpath(posixpath.join(escape(posixpath.dirname(importer)), pattern))
    return "*" + posixpath.basename(pattern)  # the directory is an alias or an absolute path
