"""Finding a whole program, and its language, in a model's reply."""

import pytest

from goldgate.formats.completions import solution_in
from goldgate.formats.kinds.program_languages import language_named
from goldgate_contracts.tasks import ProgramTask, Solution

TASK = ProgramTask(kind="program", statement="Double n.", tests=())
PYTHON = "print(2 * int(input()))\n"
CPP = "#include <iostream>\nint main() { int n; std::cin >> n; std::cout << 2 * n; }\n"
C = '#include <stdio.h>\nint main(void) { int n; scanf("%d", &n); printf("%d", 2 * n); }\n'
JAVA = "public class Main { public static void main(String[] args) throws Exception { } }\n"


def fenced(code, label=""):
    return f"```{label}\n{code}```\n"


@pytest.mark.parametrize(
    ("reply", "source", "language"),
    [
        (PYTHON, PYTHON, "python"),
        (CPP, CPP, "cpp"),
        (fenced(CPP, "C++"), CPP, "cpp"),
        (fenced(C), C, "c"),
        (fenced(JAVA), JAVA, "java"),
        (fenced("fn main() {}\n", "rust"), "fn main() {}\n", "rust"),
        (fenced(PYTHON, "py") + "It prints\n" + fenced("4\n"), PYTHON, "python"),
        (fenced(PYTHON, "python") + fenced("# For the input 2\nprint(double(2))\n", "python"), PYTHON, "python"),
        (fenced(CPP, "cpp") + fenced("g++ a.cpp && echo $(./a.out)\n", "bash"), CPP, "cpp"),
        (fenced(CPP, "cpp") + fenced("int twice(int n) { return 2 * n; }\n", "cpp"), CPP, "cpp"),
        (fenced("print(input())\n", "python") + "That is wrong.\n" + fenced(PYTHON, "python"), PYTHON, "python"),
        (f"<think>{fenced(CPP, 'cpp')}</think>" + fenced("print(4)\n"), "print(4)\n", "python"),
        (f"{PYTHON}```\nThe prompt opened that fence.", PYTHON, "python"),
        (f'"""\n{fenced("f(2)" + chr(10))}"""\n{PYTHON}', f'"""\n{fenced("f(2)" + chr(10))}"""\n{PYTHON}', "python"),
        ("", "", "python"),
    ],
)
def test_the_program_and_its_language_are_found_in_a_reply(reply, source, language):
    assert solution_in(reply, TASK) == Solution(source=source, language=language)


def test_a_task_that_fixes_its_language_takes_the_block_in_that_language():
    task = TASK.model_copy(update={"language": "cpp"})
    assert solution_in(fenced(CPP, "cpp") + fenced(PYTHON, "python"), task) == Solution(source=CPP, language="cpp")
    assert solution_in(fenced(C), task).language == "cpp"


@pytest.mark.parametrize(
    ("language", "spellings"),
    [
        ("python", ["Python 3", "PyPy 3-64", "PYTHON3", "py", "python", "3"]),
        ("python2", ["Python 2", "PyPy 2", "1"]),
        ("cpp", ["GNU C++17 (64)", "MS C++ 2017", "C++20 (GCC 13-64)", "Clang++17 Diagnostics", "CPP", "2"]),
        ("c", ["GNU C11", "GNU C", "c"]),
        ("java", ["Java 8", "Java 21", "JAVA", "4"]),
        ("csharp", ["Mono C#", "MS C#", ".NET Core C#", "C# 10"]),
        ("javascript", ["JavaScript", "js", "Node.js"]),
        ("kotlin", ["Kotlin 1.7"]),
        ("clojure", ["Clojure"]),
    ],
)
def test_each_spelling_of_a_language_gives_one_name(language, spellings):
    assert set(map(language_named, spellings)) == {language}


CPP_HEAD = "#include<bits/stdc++.h>\n// Double n.\n"
CPP_OPEN = 'long twice(long n) {\n    if (n) { puts("}"); } // }\n    return 2 * n;\n'
CPP_HELPER = "long add(long a, long b) { return a + b; }\n"
JAVA_HEAD = "import java.util.*;\nclass Problem {\n    // Double n.\n"
JAVA_OPEN = "    public static long twice(long n) {\n        char brace = '{';\n        return 2 * n;\n    "
JAVA_MAIN = "    public static void main(String[] args) {\n        if (twice(1) == 2) { }\n    }\n"
JAVA_HELPER = "    static long add(long a, long b) {\n        return a + b;\n    "


def multipl_e(language, head, function):
    prompt = head + function.splitlines(keepends=True)[0]
    return TASK.model_copy(update={"statement": prompt, "test_code": "}\n", "language": language})


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (CPP_OPEN.partition("\n")[2], CPP_OPEN),
        (CPP_OPEN.partition("\n")[2] + "}\nint main() {", CPP_OPEN),
        (CPP_HEAD + CPP_OPEN, CPP_OPEN),
        (fenced(f"{CPP_HEAD}{CPP_OPEN}}}\nint main() {{ twice(1); }}\n", "cpp") + fenced("twice(2);\n"), CPP_OPEN),
        (fenced(f"using namespace std;\n{CPP_HELPER}{CPP_OPEN}}}\n"), f"using namespace std;\n{CPP_HELPER}{CPP_OPEN}"),
        (fenced(f"{CPP_OPEN}}}\n{CPP_HELPER}"), f"{CPP_OPEN}}}\n{CPP_HELPER[:-2]}"),
    ],
)
def test_a_cpp_reply_is_left_open_for_multipl_es_tests(reply, code):
    assert solution_in(reply, multipl_e("cpp", CPP_HEAD, CPP_OPEN)) == Solution(source=CPP_HEAD + code, language="cpp")


@pytest.mark.parametrize(
    ("reply", "source"),
    [
        (JAVA_HEAD + JAVA_OPEN, JAVA_HEAD + JAVA_OPEN),
        (fenced(f"{JAVA_OPEN}}}\n"), JAVA_HEAD + JAVA_OPEN),
        (fenced(f"{JAVA_HEAD}{JAVA_OPEN}}}\n{JAVA_MAIN}}}\n", "java"), JAVA_HEAD + JAVA_OPEN),
        (
            fenced(f"import java.time.*;\npublic class Main {{\n{JAVA_MAIN}{JAVA_OPEN}}}\n{JAVA_HELPER}}}\n}}\n"),
            f"import java.time.*;\n{JAVA_HEAD}{JAVA_OPEN}}}\n{JAVA_HELPER}",
        ),
        (
            fenced(f"class Problem {{\n{JAVA_OPEN}}}\n}}\nclass Pair {{ }}\n"),
            JAVA_HEAD.replace("class", "\nclass Pair { }\nclass") + JAVA_OPEN,
        ),
    ],
)
def test_a_java_reply_is_left_open_within_the_prompts_class(reply, source):
    assert solution_in(reply, multipl_e("java", JAVA_HEAD, JAVA_OPEN)).source == source
