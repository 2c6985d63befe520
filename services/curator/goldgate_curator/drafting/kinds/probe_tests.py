"""Turns a witness patch, which adds one probe to a test file, into a test that can stay in the task."""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence

from goldgate_contracts import probes
from goldgate_contracts.added_tests import AddedTest
from goldgate_contracts.base import digest
from goldgate_contracts.diffs import sections
from goldgate_contracts.tasks import File


def tests_from_probe(test_files: Sequence[File], patch: str) -> Iterator[AddedTest]:
    """Yield a plain test where there can be one, and then the probe itself together with its runtime."""
    section = next(sections(patch))
    path = section.paths[0]
    opening = probes.OPENING.search(patch)
    if not opening or not any(file.path == path and file.text is not None for file in test_files):
        return
    source = "\n".join(section.added).strip("\n")
    site, _, expected = ast.literal_eval(opening[2])
    function = _parse_function(source)
    probe_name = function.name
    name = f"test_{probe_name.partition('_goldgate_')[2]}_{digest(patch)[:8]}"
    line = _line_before(section.text)
    # Only the probe's runtime can see what a function deep inside the project returns.
    if not site.startswith("return "):
        yield AddedTest(source=_plain_test(function, name, site, expected), name=name, file=path, line=line)
    runtime = File(path=probes.RUNTIME_FILE, text=probes.runtime())
    yield AddedTest(source=source.replace(probe_name, name), name=name, file=path, line=line, helpers=(runtime,))


def _parse_function(source: str) -> ast.FunctionDef:
    """A method is indented, so it parses only inside a block."""
    node = ast.parse(f"if 1:\n{source}" if source[0].isspace() else source).body[0]
    function = node.body[0] if isinstance(node, ast.If) else node
    assert isinstance(function, ast.FunctionDef)
    return function


def _plain_test(probe: ast.FunctionDef, name: str, site: str, expected: str) -> str:
    recording_block = probe.body[-1]
    assert isinstance(recording_block, ast.With)
    probe.name = name
    probe.body = recording_block.body
    _RemoveRecording(site, expected).visit(probe)
    return textwrap.indent(ast.unparse(ast.fix_missing_locations(probe)), " " * probe.col_offset)


def _line_before(section: str) -> int:
    """Return the number of the line in the old file after which the diff adds its first line."""
    start, body = re.split(r"^@@ -(\d+).*\n", section, maxsplit=1, flags=re.MULTILINE)[1:]
    return int(start) - 1 + next(at for at, line in enumerate(body.split("\n")) if line.startswith("+"))


class _RemoveRecording(ast.NodeTransformer):
    """Removes a probe's recording, and every assertion but the one that told gold from the wrong solution."""

    def __init__(self, site: str, expected: str) -> None:
        self._site = site
        self._expected = expected
        self._done = False
        self._seen: ast.expr | None = None

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt] | None:
        if isinstance(node, ast.stmt) and self._done:
            return None
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Name(id="goldgate"), attr="see"), args=[value]):
                self._seen = value
                return value
            case ast.With(items=[ast.withitem(ast.Call(func=ast.Attribute(value=ast.Name(id="goldgate"))) as check)]):
                if ast.unparse(check.args[0]) != self._site:
                    # A later step of an example may need what an earlier one defines.
                    is_needed = ast.unparse(check.func).endswith("step") and not isinstance(node.body[0], ast.Expr)
                    kept = self.generic_visit(node.body[0]) if is_needed else None
                    self._seen = None
                    return kept
                assertion = self.generic_visit(node.body[0])
                self._done = True
                if self._seen and self._expected != probes.HOLDS:
                    # The varied input made the old expectation false, so gold's own value is expected instead.
                    return self._expect_golds_value(self._seen)
                return assertion
        visited = self.generic_visit(node)
        if getattr(visited, "body", None) == []:  # A block may have held nothing but assertions.
            vars(visited)["body"] = [ast.Pass()]
        return visited

    def _expect_golds_value(self, value: ast.expr) -> ast.stmt:
        return ast.parse(f"assert ascii({ast.unparse(value)}) == {self._expected!a}").body[0]
