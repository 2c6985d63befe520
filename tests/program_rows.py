"""Two small tasks as a row of each format of contest data: a program that doubles n, and a function that halves it."""

import base64
import json
import pickle
import zlib

from function_rows import HALF, METHOD

STATEMENT = "Read n, and print twice n."
PYTHON = "print(2 * int(input()))\n"
OTHER_PYTHON = "n = int(input())\nprint(n + n)\n"
PYTHON_2 = "print 2 * int(raw_input())\n"
CPP = "#include <iostream>\nint main() { int n; std::cin >> n; std::cout << 2 * n; }\n"
INPUTS, OUTPUTS = ["1\n", "2\r\n", "3\n"], ["2\n", "4\r\n", "6\n"]
COLUMNS = {"inputs": INPUTS, "outputs": OUTPUTS}
ENTRIES = [{"input": given, "output": expected} for given, expected in zip(INPUTS, OUTPUTS, strict=True)]
ANY_OF = [entry | {"output": [entry["output"]]} for entry in ENTRIES]
CHAT = [{"role": "system", "content": "Think first."}, {"role": "user", "content": STATEMENT}]


def each(entries, **extras):
    return [entry | extras for entry in entries]


def packed(value):
    return base64.b64encode(zlib.compress(pickle.dumps(value))).decode()


def in_verl(tests):
    return {"data_source": "taco", "prompt": CHAT, "reward_model": {"style": "rule", "ground_truth": json.dumps(tests)}}


def in_nemotron(tests):
    return {"hash_id": "a1", "responses_create_params": {"input": CHAT}, "verifier_metadata": {"unit_tests": tests}}


PLAIN = {
    "id": "double",
    "statement": STATEMENT,
    "solutions": [{"language": "GNU C++17", "source": CPP}, {"language": "python", "source": PYTHON}],
    "tests": [entry | {"name": f"case {number}"} for number, entry in enumerate(ENTRIES)],
}
APPS = {
    "problem_id": 0,
    "question": STATEMENT,
    "solutions": json.dumps([PYTHON_2, PYTHON, OTHER_PYTHON]),
    "input_output": json.dumps(COLUMNS),
    "difficulty": "interview",
    "url": "",
    "starter_code": "",
}
CODE_CONTESTS = {
    "name": "1_A. Double",
    "description": STATEMENT,
    "public_tests": {"input": INPUTS[:1], "output": OUTPUTS[:1]},
    "private_tests": {"input": INPUTS[1:2], "output": OUTPUTS[1:2]},
    "generated_tests": {"input": INPUTS[2:], "output": OUTPUTS[2:]},
    "solutions": {"language": [1, 2, 3], "solution": [PYTHON_2, CPP, PYTHON]},
    "incorrect_solutions": {"language": [3], "solution": ["print(2)\n"]},
    "time_limit": {"seconds": 1, "nanos": 500_000_000},
    "input_file": "",
}
LIVECODEBENCH = {
    "question_id": "abc1_a",
    "question_content": STATEMENT,
    "starter_code": "",
    "public_test_cases": json.dumps(each(ENTRIES[:1], testtype="stdin")),
    "private_test_cases": packed(json.dumps(each(ENTRIES[1:], testtype="stdin"))),
    "metadata": "{}",
}
OPEN_R1 = {
    "problem_id": "vfc_1",
    "problem_statement": STATEMENT,
    "gold_standard_solution": f"```python\n{PYTHON}\n```",
    "verification_info": {"language": "python", "test_cases": each(ENTRIES, type="stdin_stdout", fn_name=None)},
}
CODEFORCES = {
    "id": "1/A",
    "contest_id": "1",
    "description": STATEMENT,
    "official_tests": ENTRIES,
    "examples": ENTRIES[:1],
    "time_limit": 2.0,
    "input_mode": "stdio",
    "generated_checker": None,
}
CODESCOPE = {
    "id": 1,
    "description": STATEMENT,
    "lang": "Python 3",
    "memory_baseline_source_code": PYTHON,
    "time_baseline_source_code": OTHER_PYTHON,
    "testcases": repr(ANY_OF),
}
KODCODE = {
    "question_id": "Double_OJ",
    "style": "online_judge",
    "question": STATEMENT,
    "solution": PYTHON,
    "test_info": [],
}
STDIO = repr({"stdin": INPUTS, "stdout": OUTPUTS})
SANDBOX_FUSION_TESTS = [{"input": {"stdin": one["input"]}, "output": {"stdout": one["output"]}} for one in ENTRIES]

PROGRAMS = {
    "plain": (PLAIN, "tokens", CPP),
    "APPS": (APPS, "apps", PYTHON),
    "TACO": ({name: APPS[name] for name in APPS if name != "problem_id"} | {"time_limit": "2 seconds"}, "apps", PYTHON),
    "CodeSIM": ({"id": 1, "description": STATEMENT, "test_list": ANY_OF, "sample_io": ANY_OF[:1]}, "tokens", ""),
    "DeepCoder's lists": ({"problem": STATEMENT, "tests": COLUMNS, "solutions": [PYTHON]}, "rllm", PYTHON),
    "DeepCoder's objects": ({"problem": STATEMENT, "tests": json.dumps(ENTRIES)}, "livecodebench", ""),
    "CodeContests": (CODE_CONTESTS, "code-contests", CPP),
    "SandboxFusion": ({"id": 0, "content": STATEMENT, "test": json.dumps(SANDBOX_FUSION_TESTS)}, "code-contests", ""),
    "CodeScope": (CODESCOPE, "tokens", PYTHON),
    "open-r1": (OPEN_R1, "open-r1", PYTHON),
    "open-r1 as text": (OPEN_R1 | {"verification_info": repr(OPEN_R1["verification_info"])}, "open-r1", PYTHON),
    "open-r1's Codeforces": (CODEFORCES, "tokens", ""),
    "Nemotron": (in_nemotron(COLUMNS), "nemo-gym", ""),
    "verl": (in_verl(COLUMNS), "verl", ""),
    "KodCode": (KODCODE | {"test_code": STDIO}, "tokens", PYTHON),
    "KodCode on Hugging Face": (KODCODE | {"test": STDIO}, "tokens", PYTHON),
    "LiveCodeBench": (LIVECODEBENCH, "livecodebench", ""),
}
"""Each row, with its grader and the source of its gold."""

_VALUES = {"fn_name": "half", "inputs": [[4], [8]], "outputs": [[2], [4]]}
_LINES = {"fn_name": "half", "inputs": ["4", "8"], "outputs": ["2", "4"]}
_FUNCTIONAL = each([{"input": "4", "output": "2"}, {"input": "8", "output": "4"}], testtype="functional")
_PRIME_INTELLECT = each([{"input": [4], "output": [2]}], type="function_call", fn_name="half")
APPS_CALLS = APPS | {"question": "Halve n.", "solutions": json.dumps([HALF]), "input_output": json.dumps(_VALUES)}
LIVECODEBENCH_CALLS = LIVECODEBENCH | {
    "starter_code": "class Solution:\n    def half(self, n: int) -> int:\n        ",
    "public_test_cases": json.dumps(_FUNCTIONAL[:1]),
    "private_test_cases": packed(json.dumps(_FUNCTIONAL[1:])),
    "metadata": '{"func_name": "half"}',
}
CALLS = {
    "APPS": (APPS_CALLS, HALF),
    "APPS with a class": (APPS_CALLS | {"solutions": json.dumps([METHOD])}, METHOD),
    "DeepCoder's lists": ({"problem": "Halve n.", "tests": _VALUES}, HALF),
    "DeepCoder's objects": ({"problem": "Halve n.", "tests": each(_FUNCTIONAL, metadata={"func_name": "half"})}, HALF),
    "PrimeIntellect": ({"prompt": "Halve n.", "verification_info": {"test_cases": _PRIME_INTELLECT}}, HALF),
    "Nemotron": (in_nemotron(_LINES), HALF),
    "verl": (in_verl(_LINES), HALF),
    "LiveCodeBench": (LIVECODEBENCH_CALLS, METHOD),
}
"""Each row, with a solution that is right."""
