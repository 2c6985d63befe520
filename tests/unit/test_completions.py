"""Finding the solution in a model's reply."""

import pytest

import shop
from goldgate.formats.completions import solution_in
from goldgate.formats.context import LoadContext
from goldgate.formats.kinds.function_formats import Plain
from goldgate.formats.kinds.harbor import harbor_task
from goldgate.formats.rollouts import load_rollouts
from support import write_rows

HALF = "def half(n):\n    return n // 2\n"
WRONG = "def half(n):\n    return 0\n"
METHOD = "class Solution:\n    def half(self, n):\n        return n // 2\n"


def task_with(**fields):
    row = {"id": "a", "statement": "Halve n.", "solution": HALF, "tests": "assert half(4) == 2"}
    return Plain(**row | fields).task(LoadContext())


def fenced(code, label="python"):
    return f"```{label}\n{code}```\n"


def result_of(reply, task, call="half(8)"):
    """Run what is found in the reply. These replies are the test's own."""
    names = {}
    exec(solution_in(reply, task).source, names)
    return eval(call, names)


REPLIES = {
    "bare": HALF,
    "a draft first": f"{fenced(WRONG)}That is wrong.\n{fenced(HALF)}",
    "usage last": f"{fenced(HALF)}Try it:\n" + fenced("answer = half(int(input()))\n"),
    "output last": fenced(HALF) + fenced("4\n", "") + fenced("pip install x\n", "bash"),
    "the signature last": fenced(HALF) + fenced("def half(n):\n") + fenced("def half(n): ...\n"),
    "a draft in the thought": f"<think>\n```python\n{WRONG}</think>{fenced(HALF)}",
    "bare after the thought": f"<think>{fenced(WRONG)}</think>\n<answer>{HALF}</answer>",
    "in a list": "1. Write:\n   ```py\n   def half(n):\n       return n // 2\n   ```\n2. Done.",
    "fences on the lines of others": f"So: ```python\n{HALF.rstrip()}```",
    "a fence in a sentence": f"I put it between ``` marks, like ```this```.\n{fenced(HALF)}",
    "never closed": f"Here.\n```python\n{HALF}",
    "opened by the prompt": f"{HALF}```\nThat halves it.",
    "tildes": f"~~~python\n{HALF}~~~",
    "CRLF": f"Here.\n{fenced(HALF)}".replace("\n", "\r\n"),
    "a fence in a docstring": fenced(
        'def half(n):\n    """\n    ```\n    half(2)\n    ```\n    """\n    return n // 2\n'
    ),
    "in steps": fenced("import operator\n")
    + fenced("def share(n, k):\n    return operator.floordiv(n, k)\n")
    + fenced("def half(n):\n    return share(n, 2)\n"),
    "parts": [
        {
            "role": "assistant",
            "content": [{"type": "text", "text": fenced(HALF)}, {"type": "reasoning", "text": fenced(WRONG)}],
        }
    ],
    "a tool speaks last": [{"role": "assistant", "content": fenced(HALF)}, {"role": "tool", "content": fenced(WRONG)}],
}


@pytest.mark.parametrize("starter", ["", "def half(n):\n", 'def half(n):\n    """Halve n."""\n'])
@pytest.mark.parametrize("how", REPLIES)
def test_the_solution_is_found_in_a_reply(how, starter):
    assert result_of(REPLIES[how], task_with(starter=starter)) == 4


def test_a_terminal_tasks_reply_may_be_a_script(tmp_path):
    task = harbor_task(shop.write_files(tmp_path, shop.HARBOR), shop.context_in(tmp_path / "environment"))
    script = f"git apply <<'END'\n{shop.GOLD}END\n"
    assert solution_in(f"<think>\n```sh\nls\n```\n</think>\n```bash\n{script}```", task).script == script
    assert solution_in("#!/bin/sh\nls\n", task).script == "#!/bin/sh\nls\n"
    assert solution_in(f"```diff\n{shop.GOLD}```\nCheck it:\n```sh\npytest\n```", task).source == shop.GOLD


def test_a_draft_does_not_stand_in_for_a_wrong_or_broken_answer():
    assert result_of(fenced(HALF) + fenced(WRONG), task_with()) == 0
    with pytest.raises(SyntaxError):
        result_of(fenced(HALF) + fenced("def half(n):\n    return (n\n"), task_with())


@pytest.mark.parametrize("reply", ["", [], [{"role": "assistant", "content": None}], "\0", "No.", "\ud800"])
def test_a_reply_with_no_code_gives_nothing_of_the_reference_solution(reply):
    assert "def" not in solution_in(reply, task_with()).source


def test_a_reply_that_repeats_itself_without_end_is_still_read():
    code = HALF + "if a: pass\n" + "elif a: pass\n" * 1200
    assert solution_in(fenced(code), task_with()).source == code


def test_code_that_holds_a_fence_is_left_whole():
    source = f'TEXT = """\n{fenced(WRONG)}"""\n{HALF}'
    assert solution_in(source, task_with()).source == source


def test_a_whole_function_keeps_the_starters_imports_and_its_own_future_import():
    task = task_with(starter='import operator\ndef half(n):\n    """Halve n."""\n', solution="    return n // 2\n")
    reply = "from __future__ import annotations\ndef half(n: Unknown):\n    return operator.floordiv(n, 2)\n"
    assert result_of(fenced(reply), task) == 4


@pytest.mark.parametrize("ending", ["", "\n", "\n        "])
@pytest.mark.parametrize(
    "code",
    [
        "        part = n // 2\n        return part\n",
        "    def half(self, n):\n        return n // 2\n",
        METHOD.replace("n)", "n: int)"),
    ],
)
def test_a_methods_starter_takes_a_body_a_method_or_a_class(ending, code):
    starter = f"class Solution:\n    def half(self, n):{ending}"
    task = task_with(starter=starter, solution=METHOD, tests="assert Solution().half(4) == 2")
    assert result_of(code, task, "Solution().half(8)") == 4
    assert result_of(f"Here.\n{fenced(code)}", task, "Solution().half(8)") == 4


def test_a_rollouts_completion_is_read_as_a_reply(tmp_path):
    rows = [{"id": "a", "completion": REPLIES[how]} for how in ("usage last", "parts")]
    rollouts = load_rollouts(write_rows(tmp_path / "rollouts.jsonl", *rows), {"a": task_with()})
    assert [rollout.source for rollout in rollouts.by_task["a"]] == [HALF, HALF]
