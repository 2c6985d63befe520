"""One small task, as a row of each format of training data."""

import json

HALF = "def half(n):\n    return n // 2\n"
METHOD = "class Solution:\n    def half(self, n: int) -> int:\n        return n // 2\n"
SIGNATURE = 'def half(n):\n    """Halve n."""\n'
BODY = "    return n // 2\n"
PYTEST = "from solution import half\n\ndef test_even():\n    assert half(4) == 2\n"
CHECK = "def check(candidate):\n    assert candidate(n = 4) == 2\n"
CASES = "import unittest\nclass TestCases(unittest.TestCase):\n    def test_even(self):\n        assert half(4) == 2\n"
LEETCODE = {
    "task_id": "half",
    "query": "Halve n.",
    "prompt": "from typing import *\n",
    "completion": METHOD,
    "entry_point": "Solution().half",
    "test": CHECK,
    "input_output": [{"input": "n = 4", "output": "2"}],
}
DEEPCODER = {"problem": "Halve n.", "solutions": METHOD, "tests": {"functional": f"{CHECK}\ncheck(Solution().half)"}}
KODCODE = {"question_id": "half", "question": "Halve n.", "solution": HALF}
MBPP = {"task_id": 1, "prompt": "Halve n.", "code": HALF, "test_list": ["assert half(2) == 1"]}
FORMATS = {
    "KodCode": (KODCODE | {"test_code": PYTEST}, "pytest", "half"),
    "KodCode on the hub": (KODCODE | {"test": PYTEST, "style": "instruct"}, "pytest", "half"),
    "LeetCodeDataset": (LEETCODE, "human-eval", "Solution().half"),
    "DeepCoder": (DEEPCODER, "script", "Solution().half"),
    "DeepCoder as text": (
        DEEPCODER | {"solutions": [METHOD, "other"], "tests": json.dumps(DEEPCODER["tests"])},
        "script",
        "Solution().half",
    ),
    "ClassEval": (
        {"task_id": "half", "skeleton": "class Solution: ...", "solution_code": METHOD, "class_name": "Solution"}
        | {"test": CASES, "test_classes": ["TestCases"], "import_statement": ["import math"]},
        "unittest",
        "Solution",
    ),
    "BigCodeBench": (
        {"task_id": "half", "complete_prompt": SIGNATURE, "instruct_prompt": "Halve n.", "canonical_solution": BODY}
        | {"entry_point": "half", "test": CASES, "libs": "[]"},
        "unittest",
        "half",
    ),
    "SandboxFusion": (
        {"id": 1, "content": SIGNATURE, "canonical_solution": BODY, "labels": '{"entry_point": "half"}', "test": CASES},
        "unittest",
        "half",
    ),
    "AceCode": ({"id": "half", "question": "Halve n.", "test_cases": ["assert half(4) == 2"]}, "script", "half"),
    "MBPP+": (MBPP | {"test": "assert half(4) == 2\n"}, "script", "half"),
}
