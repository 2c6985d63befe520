"""Cuts a model's reply to the shape that MultiPL-E's test code follows: a function that lacks its closing brace."""

import re

from goldgate.formats.kinds.fences import MAX_BLOCKS, after_thought, fenced_blocks
from goldgate_contracts.tasks import ProgramTask, Solution

_COMMENT_OR_LITERAL = re.compile(r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.[^'\n]{0,4}|[^'\\\n])'""")
_IMPORT = re.compile(r"^import .*\n", re.MULTILINE)


def function_in(reply: str, task: ProgramTask) -> Solution:
    """Return the source that the test code can follow. The reply continues the prompt, or has the whole function."""
    prompt = task.statement
    head, _, signature = prompt.rstrip().rpartition("\n")
    name = next(iter(re.findall(r"(\w+) *\(", signature)), "")
    answer = after_thought(reply)
    blocks = [block.code for block in fenced_blocks(answer)][-MAX_BLOCKS:] or [answer]
    code = next((block for block in reversed(blocks) if _definition(block, name)), None)
    if not task.test_code.lstrip().startswith("}"):
        source = code or prompt + blocks[0]
    elif code is None:
        source = prompt + blocks[0][: _closing_brace(blocks[0], 0)]
    else:
        source = _left_open(code, name, f"{head}\n")
    return Solution(source=source, language=task.language or "python")


def _left_open(code: str, name: str, head: str) -> str:
    """Put the code after the prompt's `head`, without its `main` and the brace that closes its last function."""
    if (main := _definition(code, "main")) and name != "main":
        code = code[: code.rfind("\n", 0, main.start()) + 1] + code[_closing_brace(code, main.end()) + 1 :]
    function = _definition(code, name)
    if not function:
        return code
    start = 0
    if _open_braces(head) and (owner := _open_braces(code[: function.start()])):  # The prompt opens the class.
        start = owner[-1] + 1
        before_class = code[: code.rfind("\n", 0, start) + 1]
        head = "".join(line for line in _IMPORT.findall(before_class) if line not in head) + head
        end = _closing_brace(code, start)
        helper_classes = _IMPORT.sub("", before_class) + code[end + 1 :]
        code = code[:end]
        start_of_class = head.rfind("\n", 0, _open_braces(head)[0]) + 1
        head = head[:start_of_class] + (helper_classes if "{" in helper_classes else "") + head[start_of_class:]
    end = _closing_brace(code, function.end())
    following = _masked(code)[end:].rstrip()
    members = code[start : end + len(following) - 1 if following.endswith("}") else end]
    return head + _without_repeated_opening(members, head)


def _without_repeated_opening(code: str, head: str) -> str:
    known = {"", *map(str.strip, head.split("\n"))}
    lines = code.split("\n")
    return "\n".join(lines[next((index for index, line in enumerate(lines) if line.strip() not in known), 0) :])


def _definition(code: str, name: str) -> re.Match[str] | None:
    """Find a function's heading, up to the brace that opens its body. A call in a condition closes one more bracket."""
    return re.search(rf"\b{re.escape(name)}\s*\([^;{{}}()]*\)[\w\s,.]{{0,100}}\{{", _masked(code)) if name else None


def _closing_brace(code: str, start: int) -> int:
    """Return where the block that is open at `start` closes, or the length of the code if it never does."""
    depth = 1
    for brace in re.compile("[{}]").finditer(_masked(code), start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.start()
    return len(code)


def _open_braces(code: str) -> list[int]:
    positions: list[int] = []
    for brace in re.finditer("[{}]", _masked(code)):
        if brace[0] == "{":
            positions.append(brace.start())
        elif positions:
            positions.pop()
    return positions


def _masked(code: str) -> str:
    """Blank the comments and the literals, whose braces count for nothing."""
    return _COMMENT_OR_LITERAL.sub(lambda found: " " * len(found[0]), code)
