"""Finds the fenced blocks in a model's reply."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_BLOCKS = 50
_ANSWER_TAG = re.compile(r"</?answer>")
_END_OF_THOUGHT = re.compile(r"</think(?:ing)?>")
_OPENING_FENCE = re.compile(r"(`{3,}|~{3,})[ \t]*((?:\w[\w+#.-]*)?)(?:[ :{][^`]{0,200})?$")
_ONE_BLOCK = re.compile(r"\s*```[\w+#]*\n(.*?)\n?```\s*", re.DOTALL)


class Block(NamedTuple):
    label: str
    """The word after the opening fence, in lower case."""
    code: str


def unfenced(source: str) -> str:
    """Return a stored solution without the fence that some data sets put around it."""
    block = _ONE_BLOCK.fullmatch(source)
    return block[1] if block else source


def after_thought(reply: str) -> str:
    return _END_OF_THOUGHT.split(reply.replace("\r\n", "\n"), maxsplit=1)[-1]


def before_fences(answer: str) -> str:
    """Return the text before the first fence. That is the code, if the prompt opened the fence."""
    return _ANSWER_TAG.sub("\n", answer.partition("```")[0])


def fenced_blocks(text: str) -> Iterator[Block]:
    """Unlike in Markdown, a fence may share its line with prose or with code."""
    lines = iter(text.split("\n"))
    for line in lines:
        opening = _OPENING_FENCE.search(line.rstrip()[-300:])
        if not opening or line.count(opening[1]) > 1:
            continue
        is_alone = line.strip() == opening[0]
        if not is_alone and opening[0].rstrip() != opening[1] + opening[2]:
            continue  # A sentence mentions a fence.
        margin = len(line) - len(line.lstrip())
        code = "".join(f"{_without_margin(inner, margin)}\n" for inner in _until_fence(lines, opening[1], margin))
        yield Block(opening[2].lower(), code)


def _until_fence(lines: Iterator[str], fence: str, margin: int) -> Iterator[str]:
    """Yield a block's lines. A fence that is indented well past the opening one is part of a docstring."""
    for line in lines:
        indentation = len(line) - len(line.lstrip())
        if line.lstrip().startswith(fence):
            if indentation < margin + 4:
                return
        elif line.rstrip().endswith(fence) and line.count(fence) == 1 and "#" not in line:
            yield line.rstrip().removesuffix(fence)
            return
        yield line


def _without_margin(line: str, margin: int) -> str:
    return line[margin:] if line[:margin].isspace() else line
