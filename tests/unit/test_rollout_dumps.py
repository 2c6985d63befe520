"""What training runs write, read as rollouts: replies, rewards, folders, and prompts in place of ids."""

import csv
import json
import random

import pyarrow
import pyarrow.parquet
import pytest

import shop
from goldgate.formats.context import LoadContext
from goldgate.formats.loading import load_tasks
from goldgate.formats.rollouts import load_rollouts, remarks
from goldgate.formats.rollouts.statements import StatementIndex
from goldgate_infra.errors import GoldgateError
from support import Goldgate, plain_task, shared_data, write_rows

CODE = "def largest(numbers):\n    return max(numbers)\n"
REPLY = f"<think>\n```python\ndef largest(numbers): 0\n```\n</think>Here:\n```python\n{CODE}```\nDone."
STATEMENTS = {
    "list": "Return the largest number in a list",
    "tuples": "Return the largest number in a list of tuples.",
    "café": "Find the dearest drink\nin the café.",
    "prime": "Give the greatest prime.",
    "twin-1": "Pick the top one.",
    "twin-2": "Pick  the top one.",
}
TASKS = {name: plain_task(statement=statement) for name, statement in STATEMENTS.items()}


def prompt(*names):
    return "system\nBe brief.\nuser\n" + "\nNext: ".join(STATEMENTS[name] for name in names) + "assistant\n"


@pytest.fixture
def load(tmp_path):
    return lambda *rows, tasks=TASKS: load_rollouts(write_rows(tmp_path / "run.jsonl", *rows), tasks)


def seen(loaded):
    return [(name, each.model, each.reward) for name, rollouts in loaded.by_task.items() for each in rollouts]


def only(loaded):
    ((rollout,),) = loaded.by_task.values()
    return rollout


def test_verls_folder_is_read_in_the_order_of_its_steps(tmp_path):
    (run := tmp_path / "grpo").mkdir()
    for step in 10, 2:
        row = {"input": prompt("list"), "output": REPLY, "gts": None, "score": step / 10, "step": step}
        write_rows(run / f"{step}.jsonl", row | {"reward": 7, "acc": True})
    write_rows(run / "vocab.json", {"output": 5, "input": 6})
    loaded = load_rollouts(run, TASKS)
    assert seen(loaded) == [("list", "grpo step 2", 0.2), ("list", "grpo step 10", 1)]
    assert loaded.by_task["list"][0].source == CODE
    assert loaded.remarks.sentences() == [f"Left out: 1 file with no rollouts. The first is {run / 'vocab.json'}."]
    assert seen(load_rollouts(run / "2.jsonl", TASKS)) == [("list", "grpo step 2", 0.2)]


def test_a_folder_with_no_rollouts_is_refused(tmp_path):
    write_rows(tmp_path / "metrics.json", {"loss": 1})
    with pytest.raises(GoldgateError, match="file with a rollout in it"):
        load_rollouts(tmp_path, TASKS)


def as_parquet(path, rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)


def as_csv(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["", *rows[0]], *([index, *row.values()] for index, row in enumerate(rows))])


def as_wandb_table(path, rows):
    path.write_text(json.dumps({"columns": list(rows[0]), "data": [list(row.values()) for row in rows]}))


TRL = {"step": 5, "prompt": prompt("prime"), "completion": REPLY, "tests": 1.0, "format": 0.25, "advantage": -3.0}


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("completions_00005.parquet", as_parquet),
        ("completions_00005.csv", as_csv),
        ("completions_5_0af3.table.json", as_wandb_table),
    ],
)
def test_trls_reward_is_the_sum_of_its_functions(tmp_path, name, save):
    (run := tmp_path / "run").mkdir()
    row = TRL | {"solution": "largest = max"}
    save(run / name, [row, row | {"tests": float("nan")}])
    loaded = load_rollouts(run, TASKS)
    assert seen(loaded) == [("prime", "run step 5", 1.25), ("prime", "run step 5", 0.25)]
    assert loaded.by_task["prime"][0].source == CODE
    assert loaded.remarks.sentences()[0].endswith("(tests + format).")


def test_a_reward_column_replaces_trls_sum(load):
    assert only(load(TRL | {"reward": 0.5})).reward == 0.5


@pytest.mark.parametrize("cell", ["0,5", "(0.5)", "inf"])
def test_trls_sum_does_not_skip_a_number_that_it_cannot_read(tmp_path, cell):
    as_csv(tmp_path / "log.csv", [TRL | {"tests": cell}])
    loaded = load_rollouts(tmp_path / "log.csv", TASKS)
    assert only(loaded).reward is None
    assert loaded.remarks.counts[remarks.BAD_REWARD] == 1


def nemo_gym(text, reply, **fields):
    output = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "```python\nlargest = min\n```"}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]},
        {"type": "function_call", "name": "submit", "arguments": "{}"},
    ]
    request = {"input": [{"role": "user", "content": [{"type": "input_text", "text": text}]}], "metadata": None}
    return {"responses_create_params": request, "response": {"id": "r", "model": "nano", "output": output}} | fields


def test_nemo_gym_finds_a_task_by_its_prompt_or_its_metadata(load):
    by_id = nemo_gym("?", REPLY, verifier_metadata={"task_id": "list"})
    loaded = load(nemo_gym(prompt("prime"), REPLY, reward=1.0), by_id)
    assert seen(loaded) == [("prime", "nano", 1), ("list", "nano", None)]
    assert loaded.by_task["prime"][0].source == CODE


def test_nemo_gyms_own_rollouts_give_the_code_that_it_extracted():
    path = shared_data("training/nemotron_code_gen.rollouts.jsonl")
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    statements = [row["responses_create_params"]["input"][0]["content"][300:] for row in rows]
    loaded = load_rollouts(path, {str(index): plain_task(statement=text) for index, text in enumerate(statements)})
    read = [(each.source.strip(), each.reward) for (each,) in loaded.by_task.values()]
    assert read == [(row["extracted_model_code"].strip(), row["reward"]) for row in rows]


def test_acecodes_inferences_are_unlabelled_rollouts():
    path = shared_data("training/acecode.jsonl")
    (rollouts,) = load_rollouts(path, load_tasks([path])).by_task.values()
    assert len(rollouts) == 80
    assert {(each.label, each.reward) for each in rollouts} == {(None, None)}
    assert rollouts[0].model == "codellama_instruct"
    assert "def parse_tokens" in rollouts[0].source


CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": STATEMENTS["prime"]}]
ANSWER = {"role": "assistant", "content": REPLY}


@pytest.mark.parametrize(
    "row",
    [
        {"prompt": CHAT, "response": REPLY, "reward": 1},
        {"prompt": json.dumps(CHAT), "completion": str([ANSWER]), "reward": "1.0"},
        {"question": prompt("prime"), "reply": ANSWER, "score": 1},
        {"messages": [*CHAT, ANSWER], "reward": True},
        {"id": "9f3a-uid", "input": prompt("prime"), "output": f"{REPLY}\ud83d", "score": 1},
        {"task_id": "prime", "output": REPLY, "reward": 1},
    ],
)
def test_the_common_spellings_are_read(load, row):
    loaded = load(row)
    assert seen(loaded) == [("prime", "run", 1)]
    assert only(loaded).source == CODE


def test_a_row_with_an_id_and_a_solution_is_read_by_those_whatever_else_it_has(load):
    loaded = load({"id": "list", "solution": CODE, "prompt": prompt("prime"), "output": [1], "score": "A", "step": 3})
    assert seen(loaded) == [("list", "run", None)]
    assert only(loaded).source == CODE
    assert loaded.remarks.counts == {remarks.ID_AGAINST_PROMPT: 1, remarks.BAD_REWARD: 1}


@pytest.mark.parametrize(
    "reply",
    [
        f"<think>\n```diff\n--- a/x\n+++ b/x\n```\n</think>\n```diff\n{shop.GOLD}```\nRun:\n```sh\npytest\n```",
        f"The fix:\n<patch>\n{shop.GOLD}</patch>",
        f"<think>Easy.</think>{shop.GOLD}",
    ],
)
def test_a_reply_to_a_repository_task_gives_its_patch(load, tmp_path, reply):
    tasks = load_tasks([write_rows(tmp_path / "tasks.jsonl", shop.SWE_BENCH)])
    assert only(load({"prompt": f"Fix: {shop.STATEMENT}", "completion": reply}, tasks=tasks)).source == shop.GOLD


def test_a_patch_keeps_its_line_endings_and_its_tags(load, tmp_path):
    tasks = load_tasks([write_rows(tmp_path / "tasks.jsonl", shop.SWE_BENCH)])
    patch = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\r\n+</think>\r\n"
    assert only(load({"input": shop.STATEMENT, "output": patch}, tasks=tasks)).source == patch


def rows_for(*prompts):
    return [{"prompt": text, "completion": CODE} for text in prompts]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (prompt("list"), "list"),
        (prompt("tuples"), "tuples"),
        (prompt("prime", "prime"), "prime"),
        ("<|user|>Find the  dearest drink in\r\nthe cafe\u0301.<|end|>", "café"),
    ],
)
def test_a_prompt_finds_the_longest_statement_in_it(load, text, name):
    assert list(load(*rows_for(text)).by_task) == [name]


def test_examples_that_prompts_share_are_not_taken_for_the_task(load):
    loaded = load(*rows_for(prompt("list", "prime"), prompt("list", "café"), prompt("list") + "An unknown task."))
    assert list(loaded.by_task) == ["prime", "café"]
    assert loaded.remarks.counts == {remarks.ONLY_EXAMPLES: 1}


@pytest.mark.parametrize(
    ("fields", "remark"),
    [
        ({"prompt": prompt("twin-1")}, remarks.SAME_STATEMENT),
        ({"prompt": prompt("list", "café")}, remarks.SEVERAL_STATEMENTS),
        ({"prompt": "Return the largest"}, remarks.NO_STATEMENT),
        ({"id": "other", "prompt": "Return the largest"}, remarks.OTHER_TASK),
    ],
)
def test_a_prompt_that_names_no_single_task_is_left_out_and_counted(load, fields, remark):
    loaded = load(*rows_for(prompt("prime")), fields | {"completion": CODE})
    assert list(loaded.by_task) == ["prime"]
    assert loaded.remarks.counts == {remark: 1}


def test_a_task_that_only_passes_over_keeps_its_rollouts_from_a_shorter_statement(tmp_path):
    rows = [{"id": name, "statement": text, "solution": CODE, "tests": "pass"} for name, text in STATEMENTS.items()]
    path = write_rows(tmp_path / "tasks.jsonl", *rows)
    run = write_rows(tmp_path / "run.jsonl", *rows_for(prompt("tuples"), prompt("list")))
    context = LoadContext()
    tasks = load_tasks([path], context, only=["list"])
    assert seen(load_rollouts(run, tasks, context.unselected)) == [("list", "run", None)]
    result = Goldgate(tmp_path)("audit", str(path), "--only", "list", "--rollouts", str(run), "--dry-run")
    assert "Left out: 1 rollout for tasks that are not in this audit." in result.stderr


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            {"Prompt": "a", "completion": CODE},
            r"line 1: a rollout needs its task's id .* The row has Prompt, completion",
        ),
        ({"prompt": prompt("list"), "text": CODE}, r"needs the field completion or solution, or a reply \(response"),
        ({"prompt": prompt("list"), "output": 5}, 'line 1: field "output" should be a valid string'),
        ({"prompt": "?", "output": CODE}, r"(?s)has no rollout for any .* whose prompt holds the statement of no task"),
        ({"columns": ["prompt", "completion"], "data": [["a"]]}, "table row 1: should be a list of 2 cells"),
        ({"id": "list", "test_cases": [], "inferences": ["x"]}, 'field "inferences" should be a list of objects'),
    ],
)
def test_a_bad_row_is_named_with_its_cause(load, row, message):
    with pytest.raises(GoldgateError, match=message):
        load(row)


def test_the_index_agrees_with_a_plain_search():
    chance = random.Random(0)

    def word(longest):
        return "".join(chance.choices("ab", k=chance.randint(1, longest)))

    for _ in range(300):
        statements = list({word(chance.choice([6, 20, 150])) for _ in range(8)})
        text = "".join(word(40) + statement for statement in chance.sample(statements, 2))
        spans = [(at, at + len(each)) for each in statements for at in range(len(text)) if text.startswith(each, at)]
        outer = [span for span in spans if not any(a <= span[0] and span[1] <= b for a, b in set(spans) - {span})]
        found = StatementIndex({statement: statement for statement in statements}).tasks_in(text)
        assert {name for (name,) in found} == {text[start:end] for start, end in outer}
