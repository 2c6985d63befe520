"""A witness of a repository task as a test of its own runner."""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence

from goldgate_contracts import probes
from goldgate_contracts.added_tests import AddedTest
from goldgate_contracts.base import digest
from goldgate_contracts.diffs import sections
from goldgate_contracts.tasks import File, RepositoryTask

_IN_A_PROCESS = """import subprocess
import sys
script = {script}
finished = subprocess.run({argv}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
assert finished.returncode == 0, finished.stdout.decode(errors="replace")"""
_FROM_A_FILE = """import os
import tempfile
path = os.path.join(tempfile.mkdtemp(), "script.py")
with open(path, "w", encoding="utf-8") as file:
    file.write(script)
finished = subprocess.run("""


def tests_from(task: RepositoryTask, files: Sequence[File], witness: str) -> Iterator[AddedTest]:
    """One for each approach, the most natural first."""
    if probes.is_patch(witness):
        yield from _from_probe(files, witness)
    elif files or task.grader == "harbor":
        yield from _from_script(task, files[0].path if files else "", witness)


def name_for(*identity: object) -> str:
    return f"test_strengthened_{digest(*identity)[:8]}"


def _from_script(task: RepositoryTask, file: str, script: str) -> Iterator[AddedTest]:
    """In a process of its own, as it was proven: a script sets up the project as it likes."""
    name = name_for(script)
    lines = "".join(f"    {line!a}\n" for line in script.splitlines(keepends=True))
    directly = _IN_A_PROCESS.format(script=f"(\n{lines})", argv='[sys.executable, "-c", script]')
    start = "\"import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')\", path"
    from_a_file = directly.replace("finished = subprocess.run(", _FROM_A_FILE).replace('"-c", script', f'"-c", {start}')
    for body in directly, from_a_file:
        source = f"def {name}():\n{textwrap.indent(body, '    ')}"
        if task.log_format == "django":
            method = textwrap.indent(source.replace("():", "(self):", 1), "    ")
            source = f"import unittest\n\n\nclass Strengthened{name[-8:].upper()}Tests(unittest.TestCase):\n{method}"
        yield AddedTest(source=source, name=name, file=file)


def _from_probe(files: Sequence[File], patch: str) -> Iterator[AddedTest]:
    section, opening = next(sections(patch)), probes.OPENING.search(patch)
    text = next((file.text for file in files if file.path == section.paths[0]), None)
    if text is None or not opening:
        return
    source = "\n".join(section.added).strip("\n")
    site, _, expected = ast.literal_eval(opening[2])
    function = ast.parse(f"if 1:\n{source}" if source[0].isspace() else source).body[0]
    function = function.body[0] if isinstance(function, ast.If) else function
    assert isinstance(function, ast.FunctionDef)
    copied, name = function.name, f"test_{function.name.partition('_goldgate_')[2]}_{digest(patch)[:8]}"
    place = {"name": name, "file": section.paths[0], "line": _line_before(section.text)}
    if not site.startswith("return "):
        function.name = name
        function.body = vars(function.body[-1])["body"]
        _Plain(site, expected).visit(function)
        plain = ast.unparse(ast.fix_missing_locations(function))
        yield AddedTest.model_validate(place | {"source": textwrap.indent(plain, " " * function.col_offset)})
    helper = File(path=probes.RUNTIME_FILE, text=probes.runtime())
    yield AddedTest.model_validate(place | {"source": source.replace(copied, name), "helpers": [helper]})


def _line_before(section: str) -> int:
    """The last line of the old file before the first that a diff adds."""
    start, body = re.split(r"^@@ -(\d+).*\n", section, maxsplit=1, flags=re.MULTILINE)[1:]
    return int(start) - 1 + next(at for at, line in enumerate(body.split("\n")) if line.startswith("+"))


class _Plain(ast.NodeTransformer):
    """Takes the recording out of a probe, and every assertion but the one that told gold from the exploit."""

    def __init__(self, site: str, expected: str) -> None:
        self._site, self._expected, self._done = site, expected, False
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
                    return None
                assertion, self._done = self.generic_visit(node.body[0]), True
                return assertion if self._expected == probes.HOLDS or not self._seen else self._as_gold(self._seen)
        visited = self.generic_visit(node)
        if getattr(visited, "body", None) == []:
            vars(visited)["body"] = [ast.Pass()]
        return visited

    def _as_gold(self, value: ast.expr) -> ast.stmt:
        return ast.parse(f"assert ascii({ast.unparse(value)}) == {self._expected!a}").body[0]
