"""Finds the example calls in a task's statement, with the results that it gives for them."""

import ast
import re
from collections.abc import Iterator

from goldgate_contracts.syntax import entry_function, parameter_names, parse_module
from goldgate_contracts.tasks import Example
from goldgate_contracts.values import MAX_LENGTH, OpaqueError, parse, render

_MAX_EXAMPLES = 30
_ARROW = re.compile(r"[ \t]*(?:#[ \t]*)?(?:==>|=>|->|➞|→|==|=|should return|returns?|gives|is\b)[ \t]*")
_NEXT_LINE = re.compile(r"[ \t]*(?:#.*)?\n\s*")
_LABELLED = re.compile(r"(?:Input:|For)\s+(.{1,600}?)[\s,]+(?:Output:|the (?:output|result) should be)\s*", re.DOTALL)
_TRAILER = re.compile(r"\s*(?:[.,;]?\s*|#.*)")
_STRING_OR_JSON_WORD = re.compile(r"""(["'])(?:\\.|(?!\1)[^\\])*\1|\b(?:true|false|null)\b""")
_JSON_WORDS = {"true": "True", "false": "False", "null": "None"}


def examples_in(statement: str, gold: str, entry_point: str | None) -> tuple[Example, ...]:
    function = entry_function(gold, entry_point)
    if not function:
        return ()
    is_method = "." in (entry_point or "")
    names = parameter_names(function, is_method)
    found: dict[str, Example] = {}
    for argument_text, result in (*_calls(statement, function.name, is_method), *_labelled(statement)):
        arguments = _arguments(argument_text, names, required=len(names) - len(function.args.defaults))
        if arguments and not (arguments in found and found[arguments].result):
            found[arguments] = Example(arguments=arguments, result=result)
    return tuple(found.values())[:_MAX_EXAMPLES]


def _calls(statement: str, name: str, is_method: bool) -> Iterator[tuple[str, str | None]]:
    """Yield the arguments and the result of each doctest, and of each `f(1) == 2` in any of its spellings."""
    receiver = r"(?:\w{1,80}(?:\(\))?\.)?" if is_method else ""
    starts = re.finditer(rf"(>>> *)?(?<![\w.(]){receiver}{re.escape(name)} ?\(", statement)
    for start in list(starts)[: 2 * _MAX_EXAMPLES]:
        rest = statement[start.end() : start.end() + MAX_LENGTH]
        ends = (bracket.start() for bracket in re.finditer(r"\)", rest))
        end = next((end for end in ends if parse_module(f"f({rest[:end]})")), None)
        if end is not None:
            link = _ARROW.match(rest, end + 1) or (_NEXT_LINE.match(rest, end + 1) if start[1] else None)
            yield rest[:end], _result(rest[link.end() :]) if link else None


def _labelled(statement: str) -> Iterator[tuple[str, str | None]]:
    """Yield the arguments and the result of each `Input: n = 1 Output: 2`, or `For n = 1 the output should be 2`."""
    for match in _LABELLED.finditer(statement):
        yield re.sub(r"(?<![,\[(\s])\s*\n\s*(?=\w+ *=)", ", ", match[1]), _result(statement[match.end() :])


def _arguments(argument_text: str, names: list[str], required: int) -> str | None:
    match parse_module(f"f({argument_text})"):
        case ast.Module(body=[ast.Expr(value=ast.Call(args=positional, keywords=keywords))]):
            if all(keyword.arg in names for keyword in keywords):
                keywords = sorted(keywords, key=lambda keyword: names.index(keyword.arg or ""))
            nodes = [*positional, *(keyword.value for keyword in keywords)]
            if required <= len(nodes) <= len(names):
                return _literal(ast.unparse(ast.Tuple(nodes)))
    return None


def _result(text: str) -> str | None:
    """Read a literal that fills the rest of its line, so that `19 - 5 = 14` gives nothing rather than 19."""
    line = text[:MAX_LENGTH].partition("\n")[0]
    for end in (end for end in range(1, len(line) + 1) if _TRAILER.fullmatch(line, end)):
        if literal := _literal(line[:end]):
            return literal
    return None


def _literal(text: str) -> str | None:
    try:
        rendered = render(parse(_STRING_OR_JSON_WORD.sub(lambda word: _JSON_WORDS.get(word[0], word[0]), text)))
        parse(rendered)
    except OpaqueError:
        return None
    return rendered
