"""`${{ }}`, as far as our workflows use it. Anything else raises."""

import re

_TOKEN = re.compile(r"\s*(?:('(?:[^']|'')*')|(&&|\|\||==|!=|[!(),])|([A-Za-z_][\w.*-]*)(\()?)")
_OPERATORS = {"&&": "and", "||": "or", "!": "not"}
_STATUS = re.compile(r"\b(success|failure|always|cancelled)\(")


def evaluate(expression, contexts, failed=False):
    def translate_token(token):
        text, operator, name, is_call = token.groups()
        if text:
            return repr(text[1:-1].replace("''", "'"))
        if operator:
            return _OPERATORS.get(operator, operator)
        return f"{name}(" if is_call else repr(_resolve_path(contexts[name.split(".")[0]], name.split(".")[1:]))

    assert not _TOKEN.sub("", expression).strip(), f"not understood: {expression}"
    functions = {
        "success": lambda: not failed,
        "failure": lambda: failed,
        "always": lambda: True,
        "cancelled": lambda: False,
        "contains": lambda text, part: part in text,
        "startsWith": str.startswith,
        "join": ",".join,
    }
    return eval(" ".join(map(translate_token, _TOKEN.finditer(expression))), {"__builtins__": {}}, functions)


def evaluate_condition(condition, contexts, failed):
    """Without a status function, a condition also needs all that came before to have succeeded."""
    condition = re.sub(r"^\$\{\{(.*)\}\}$", r"\1", condition or "success()")
    return bool(evaluate(condition, contexts, failed)) and (not failed or bool(_STATUS.search(condition)))


def expand_expressions(value, contexts):
    if isinstance(value, dict):
        return {name: expand_expressions(item, contexts) for name, item in value.items()}
    return re.sub(r"\$\{\{(.*?)\}\}", lambda match: str(evaluate(match[1], contexts)), value)


def _resolve_path(value, names):
    for index, name in enumerate(names):
        if name == "*":
            return [_resolve_path(item, names[index + 1 :]) for item in value or ()]
        value = value.get(name) if isinstance(value, dict) else None
    return "" if value is None else value
