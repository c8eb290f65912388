"""The `LanguageSupport` for JavaScript and TypeScript."""

from locator_healer.locators.model import Dialect
from locator_healer.locators.printer import format_locator
from locator_healer.source.files import SourceFiles
from locator_healer.source.javascript.locator_edits import is_locator_edit
from locator_healer.source.javascript.syntax import SOURCE_SUFFIXES, count_syntax_errors
from locator_healer.source.protocol import Codebase

# Loading the analyzer would slow down the commands that only print or apply edits.
lazy from locator_healer.source.javascript.codebase import JavaScriptCodebase


class JavaScriptSupport:
    suffixes = SOURCE_SUFFIXES
    format_locator = staticmethod(format_locator)
    count_syntax_errors = staticmethod(count_syntax_errors)
    is_locator_edit = staticmethod(is_locator_edit)

    def create_codebase(self, files: SourceFiles, dialect: Dialect) -> Codebase:
        return JavaScriptCodebase(files, dialect)
