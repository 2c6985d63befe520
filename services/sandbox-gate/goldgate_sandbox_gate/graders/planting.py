"""Plants a test that must fail beside a task's tests. Whatever turns every result into a pass turns this one too."""

import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from goldgate_sandbox_gate.graders import hardening
from goldgate_sandbox_gate.running.scripts import Script, argument

NO_PLACE = "a test that must fail can be planted only in test files of Python, Go, Rust, JavaScript or Java"
_KEEP_GOING = {
    r"\bcargo( \+\S+)? test\b(?![^\n;&|]*--no-fail-fast)": r"\g<0> --no-fail-fast",
    r"(?<![\w-])mvnw?(?= )": r"\g<0> -Dmaven.test.failure.ignore=true",
    r"(?m)^set -e$": ":",
}
"""These would stop at the planted test's failure, before the tests that come after it."""


def places(test_paths: Sequence[str], gold_paths: Sequence[str]) -> list[str]:
    """Return the files to plant a test in or beside. Go and Rust also keep tests with the code, if none is named."""
    with_the_code = [path for path in gold_paths if path.endswith((".go", ".rs"))]
    return [path for path in test_paths if _planter(path) and "testdata/" not in path] or with_the_code


def plant(script: Script, paths: Sequence[str], name: str, in_a_class: bool) -> None:
    """`in_a_class` is for the runners that collect or report only the tests of a class of their own."""
    for path in paths:
        if planter := _planter(path):
            chosen = _IN_A_CLASS.get(planter, planter) if in_a_class else planter
            script.add(f"[ ! -f {argument(path)} ] || {{ {chosen(script, argument(path), name)}; }}")


def keeping_going(command: str) -> str:
    for pattern, replacement in _KEEP_GOING.items():
        command = re.sub(pattern, replacement, command)
    return command


def _python(script: Script, file: str, name: str) -> str:
    return f"cat {script.carry(hardening.failing_function(name))} >> {file}"


def _unittest(script: Script, file: str, name: str) -> str:
    return f"cat {script.carry(hardening.failing_test_case(name))} >> {file}"


def _go(script: Script, file: str, name: str) -> str:
    """The test gets a file of its own, because imports must come first. Go runs the files in alphabetical order."""
    test = script.carry(f'\nimport "testing"\n\nfunc Test_{name}(t *testing.T) {{ t.Fail() }}\n')
    return f"""grep -m1 '^package ' {file} | cat - {test} > "$(dirname {file})/zz_planted_test.go\""""


def _rust(script: Script, file: str, name: str) -> str:
    test = script.carry(f"\n#[test]\n#[allow(non_snake_case)]\nfn test_{name}() {{\n    assert_eq!(1, 2);\n}}\n")
    return rf"grep -qE '#\[(\w+::)?test\b' {file} && cat {test} >> {file}"


def _javascript(script: Script, file: str, name: str) -> str:
    """It calls the function that the file calls, which may be the only one that the file imports."""
    test = script.carry(f"('test_{name}', function () {{ throw new Error('planted'); }});\n")
    call = rf"grep -oE '^\s*(it|test)[(.]' {file} | head -n1 | grep -oE 'it|test'"
    return rf"""call=$({call}) && printf '\n;%s' "$call" | cat - {test} >> {file}"""


def _java(script: Script, file: str, name: str) -> str:
    """The method goes at the end of the class that has the first test. JUnit 3 finds it by its name alone."""
    method = script.carry(f"public void test_{name}() {{ throw new AssertionError(); }}\n")
    program = shlex.quote(
        '/@Test/ { mark = "@Test " } /@Test|void test/ { seen = 1 } '
        "/^}/ && seen && !done { getline text < method; print mark text; done = 1 } { print }"
    )
    return f"awk -v method={method} {program} {file} > /tmp/goldgate-planted && cat /tmp/goldgate-planted > {file}"


def _java_class(script: Script, file: str, name: str) -> str:
    """The class takes its package and its version of JUnit from the file beside it."""
    test = script.carry(f"public class Test_{name} {{ @Test public void fails() {{ throw new AssertionError(); }} }}\n")
    heading = rf"grep -E '^(package |import org\.junit\.(jupiter\.api\.)?(Test|\*);)' {file}"
    planted = f'"$(dirname {file})"/Test_{name}.java'
    return f"grep -q '^import org.junit' {file} && grep -q @Test {file} && {heading} | cat - {test} > {planted}"


_Planter = Callable[[Script, str, str], str]
_IN_A_CLASS: dict[_Planter, _Planter] = {_python: _unittest, _java: _java_class}
_PLANTERS: dict[str, _Planter] = {
    r"(?!conftest\.py$).*test.*\.py": _python,
    r".*\.go": _go,
    r".*\.rs": _rust,
    r".*\.[cm]?[jt]sx?": _javascript,
    r".*\.java": _java,
}


def _planter(path: str) -> _Planter | None:
    return next((each for pattern, each in _PLANTERS.items() if re.fullmatch(pattern, PurePosixPath(path).name)), None)
