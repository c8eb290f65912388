"""Round-trips YAML without type inference: `20.10` stays `20.10`, and `"20"` keeps its quotes."""

import math
from typing import Any

import yaml


class _QuotedString(str):
    __slots__ = ()


class _VerbatimLoader(yaml.BaseLoader):
    def construct_scalar(self, node: Any) -> str:
        return _QuotedString(node.value) if node.style else str(node.value)


class _VerbatimDumper(yaml.SafeDumper):
    yaml_implicit_resolvers = {}  # noqa: RUF012

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = None
        if "\n" in text:
            style = "|"
        elif isinstance(text, _QuotedString):
            style = "'"
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), style)


_VerbatimDumper.add_multi_representer(str, _VerbatimDumper.represent_text)
_VerbatimDumper.add_representer(str, _VerbatimDumper.represent_text)


def load_yaml(content: bytes) -> Any:
    return yaml.load(content, _VerbatimLoader)


def dump_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_VerbatimDumper, sort_keys=False, allow_unicode=True, width=math.inf)
