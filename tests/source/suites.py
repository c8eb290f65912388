"""Inline test suites. A line `--- path` starts a file; the text before the first such line is the spec."""

import re
from textwrap import dedent

from locator_healer.locators.model import Dialect
from locator_healer.source.files import MemoryFiles
from locator_healer.source.protocol import LocatorRewrite
from locator_healer.source.registry import apply_text_edits, create_codebase

SPEC = {"playwright": "e2e/a.spec.ts", "cypress": "cypress/e2e/a.cy.js"}
_PLAYWRIGHT_IMPORT = "import { test, expect } from '@playwright/test';"


class InlineSuite:
    def __init__(self, text, framework=None, *, testing_library=False):
        framework = framework or ("cypress" if re.search(r"\bcy\b", text) else "playwright")
        self.dialect = Dialect(framework, testing_library=testing_library)
        spec, *paths_and_code = re.split(r"^--- (\S+)\n", dedent(text).lstrip("\n"), flags=re.MULTILINE)
        if framework == "playwright" and not re.search(r"(import|const) .*\btest\b.*(from|require)", spec):
            spec = f"{_PLAYWRIGHT_IMPORT} {spec}" if spec else ""
        texts = {SPEC[framework]: spec, **dict(zip(paths_and_code[::2], paths_and_code[1::2], strict=True))}
        self.files = {path: code.encode() for path, code in texts.items() if code}
        self.codebase = create_codebase(MemoryFiles(self.files), self.dialect)

    def find_lines_containing(self, word):
        return {
            (path, line_number)
            for path, content in self.files.items()
            for line_number, line in enumerate(content.decode().split("\n"), 1)
            if word in line
        }

    def apply_rewrite(self, rewrite):
        assert isinstance(rewrite, LocatorRewrite), rewrite
        edited_paths = {text_edit.file for text_edit in rewrite.text_edits}
        return self.files | {
            path: apply_text_edits(self.files[path], rewrite.text_edits, path) for path in edited_paths
        }

    def rewrite_locator(self, old, new):
        """Rewrite the first occurrence of `old` to `new`. Both are locators as source code."""
        occurrences = self.codebase.find_occurrences(parse_locator_code(old, self.dialect))
        assert occurrences, f"{old} does not occur in the suite"
        return self.codebase.rewrite_locator(occurrences[0].links, parse_locator_code(new, self.dialect))


def parse_locator_code(code, dialect):
    receiver = "cy" if dialect.framework == "cypress" else "page"
    codebase = create_codebase(MemoryFiles({"a.ts": f"{receiver}.{code}".encode()}), dialect)
    return codebase.list_occurrences("a.ts")[-1].locator
