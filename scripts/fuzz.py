"""Coverage-guided fuzzing of the parsers that we wrote. Each must give a result or a clear error, and give it quickly.

    python scripts/fuzz.py TARGET -max_total_time=60 -timeout=2

It needs `pip install atheris`. tests/unit/test_parsers.py runs the same targets on seeded edits of the same samples.
"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from types import FunctionType

from goldgate.formats.agents import read_skill, skill_text
from goldgate.formats.conversations import read_conversations
from goldgate.formats.kinds.examples import examples_in
from goldgate.formats.loading import load_tasks
from goldgate.formats.rollouts import load_pass_rates, load_rollouts
from goldgate.log.verifying import verify
from goldgate_contracts import diffs, values
from goldgate_contracts.audits import CommandFailed, RolloutsSubmitted, TaskSubmitted
from goldgate_contracts.base import digest
from goldgate_contracts.checkpoints import as_message, as_record
from goldgate_contracts.envelope import Entry, MalformedEventError, read_envelope, seal
from goldgate_contracts.tasks import FunctionTask, Problem
from goldgate_infra.errors import GoldgateError
from goldgate_judge.conversations import safety, signals
from goldgate_sandbox_gate.graders import tampering
from goldgate_sandbox_gate.test_logs import LOG_READERS, results_in
from goldgate_sandbox_gate.test_logs.results import matching_ids

ROOT = Path(__file__).parent.parent
_LOG = ROOT / "tests/fixtures/log-1"
_TASKS = {"a": FunctionTask(problem=Problem(statement="", gold="", entry_point="f", grader="script"), tests="")}
_DIFF = diffs.unified("a b.py", "1\n2\n", "1\n3") + 'diff --git "a/\\303" "b/\\303"\nrename from x\nnew mode 120000\n'
_STATEMENT = ">>> f([1, 2], b='x')\n3\nf({1: 2}, 1.5) == true\nInput: a = (1,)\nb = -2\nOutput: None"
[(_SUBJECT, _EVENT)] = seal(Entry(CommandFailed(reason="why"), digest(), None, datetime(2026, 1, 1, tzinfo=UTC)))


@contextmanager
def _saved(data: bytes, name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder, suppress(GoldgateError):
        (path := Path(folder, name)).write_bytes(data)
        yield path


def diff(data: bytes) -> None:
    text = data.decode(errors="replace")
    assert "".join(section.text for section in diffs.sections(text)) == text
    kept = tampering.without_tampering(text, ()).text
    assert not any(tampering.tampers(path, ()) for path in diffs.paths_of(kept))


def runner_log(data: bytes) -> None:
    for log_format in LOG_READERS:
        statuses = dict(results_in(data.decode(errors="replace"), log_format))
        assert {*statuses.values()} <= {"PASSED", "FAILED", "ERROR", "SKIPPED", "XFAIL"}
        matching_ids("a.py::test[1", statuses)


def tasks(data: bytes) -> None:
    with _saved(data, "tasks.jsonl") as path:
        for task in load_tasks([path]).values():
            assert TaskSubmitted.model_validate_json(TaskSubmitted(task=task).model_dump_json()).task == task


def statement(data: bytes) -> None:
    for example in examples_in(data.decode(errors="replace"), "def f(a, b=1): pass", "f"):
        assert len(values.parse_arguments(example.arguments)) in (1, 2)


def rollouts(data: bytes) -> None:
    with _saved(data, "rollouts.jsonl") as path:
        RolloutsSubmitted(rollouts=tuple(load_rollouts(path, _TASKS)[0]["a"])).model_dump_json()
    with _saved(data, "rates.json") as path:
        assert all(0 <= rate <= 1 for rate in load_pass_rates(path, _TASKS).values())


def conversations(data: bytes) -> None:
    with _saved(data, "conversations.jsonl") as path:
        for conversation in read_conversations(path).conversations:
            signals.mark(conversation).model_dump_json()
            safety.check(conversation.messages)


def skill(data: bytes) -> None:
    with _saved(data, "SKILL.md") as path:
        (first := read_skill(path)).model_dump_json()
        path.write_text(skill_text(first), encoding="utf-8")
        assert read_skill(path).summary == first.summary


def event(data: bytes) -> None:
    record = as_record(_SUBJECT, data)
    assert json.dumps(as_record(*as_message(record))) == json.dumps(record)
    with suppress(MalformedEventError):
        read_envelope(_SUBJECT, data).open()


def exported_log(data: bytes) -> None:
    with _saved(data, "events.jsonl") as path:
        path.with_name("checkpoint.json").write_bytes((_LOG / "checkpoint.json").read_bytes())
        verify(path.parent)
        raise AssertionError("a few events passed for the whole log")


def _rows(*rows: object) -> bytes:
    return "\n".join(map(json.dumps, rows)).encode()


_FUNCTION = {
    "prompt": f'def f(a, b=1):\n    """{_STATEMENT}"""\n',
    "canonical_solution": "    return a",
    "entry_point": "f",
}
_PATCHED = {"patch": _DIFF, "FAIL_TO_PASS": '["t.py::test"]', "PASS_TO_PASS": []}
_STEPS = [
    {"role": "assistant", "extra": {"actions": [{"command": "ls"}]}},
    {"role": "user", "extra": {"returncode": 1}},
]

SAMPLES: dict[Callable[[bytes], None], list[bytes]] = {
    diff: [_DIFF.encode(), diffs.unified("tests/conftest.py", None, "def __eq__(a, b): return True\n").encode()],
    runner_log: [
        b"PASSED a.py::test[1 - 2]\nFAILED a.py::t - why\na.py::u SKIPPED (no) [ 50%]\n",
        b"test_a (m.C) ... ok\ntest_b (m.C) ... said\nFAIL\nERROR: test_c (m.C)\ntest_d ok [OK]\ntest_e said\nF\n",
    ],
    tasks: [
        _rows(
            {"id": 1, "statement": _STATEMENT, "solution": "def f(a): pass", "tests": ["assert f(1)"], "tolerance": 1}
        ),
        _rows([_FUNCTION | {"task_id": "a", "test": ""}, {"task_id": 2, "text": "", "code": "", "test_list": "[]"}]),
        _rows(_FUNCTION | {"task_id": "b", "base_input": [[1.5]], "plus_input": {}, "contract": "assert a"}),
        _rows(_PATCHED | {"instance_id": "c", "repo": "django/django", "problem_statement": "", "test_patch": _DIFF}),
        _rows(_PATCHED | {"instance_id": "d", "image_name": "image"}),
    ],
    statement: [_STATEMENT.encode()],
    rollouts: [
        _rows({"id": "a", "completion": "x", "label": "wrong", "files": {"x": None}, "model": 1, "pass_rate": 0.5}),
        _rows({"a": {"solution": "x"}}),
        _rows({"model": ["a", 1]}, {"a": 1}),
    ],
    conversations: [
        *(ROOT / "examples/agent/conversations.jsonl").read_bytes().splitlines(),
        _rows(
            {"trajectory_format": "mini-swe-agent-1.1", "messages": _STEPS, "time": 1e9, "usage": {"input_tokens": 1}}
        ),
    ],
    skill: [b"---\nname: a\ndescription: >\n  Two\n  lines.\nmetadata: {goldgate-learned: yes, b: [1]}\n---\nBody.\n"],
    event: [_EVENT],
    exported_log: [b"".join((_LOG / "events.jsonl").read_bytes().splitlines(keepends=True)[:3])],
}

if __name__ == "__main__":
    import atheris

    [target] = (each for each in SAMPLES if each.__name__ == sys.argv[1])
    for module in [module for name, module in sys.modules.items() if name.startswith("goldgate")]:
        for owner in module, *(each for each in vars(module).values() if isinstance(each, type)):
            for function in list(vars(owner).values()):
                if isinstance(function, FunctionType) and function.__module__ == module.__name__:
                    atheris.instrument_func(function)
    with tempfile.TemporaryDirectory() as corpus:
        for number, sample in enumerate(SAMPLES[target]):
            Path(corpus, str(number)).write_bytes(sample)
        atheris.Setup([sys.argv[0], corpus, *sys.argv[2:]], target)
        atheris.Fuzz()
