"""What a model is shown of a task, of a run, and of a conversation."""

import builtins
import json
import re
from collections.abc import Sequence

from goldgate_contracts.conversations import Message
from goldgate_contracts.diffs import changed_lines, lines_of, unified
from goldgate_contracts.evidence import FileChange, Run
from goldgate_contracts.models import MAX_EXCERPT_LENGTH, PromptContext
from goldgate_contracts.syntax import changed_definitions, lines_of_node
from goldgate_contracts.tasks import File, RepositoryTask, Solution, Task

_HEAD_LINES, _NEARBY_LINES = 40, 40
_RESULT_LENGTH, _TRANSCRIPT_LENGTH = 4000, 300_000


def repository_brief(task: RepositoryTask, sources: Sequence[FileChange]) -> PromptContext:
    share = MAX_EXCERPT_LENGTH // max(len(sources), 1)
    files = tuple(File(path=source.path, text=_excerpt(source, share)) for source in sources if source.before)
    gold = task.gold.script or "".join(unified(source.path, source.before, source.after) for source in sources)
    return PromptContext(kind="repository", statement=task.statement, files=files, gold=gold[:MAX_EXCERPT_LENGTH])


def shown(solution: Solution) -> str:
    files = (f"{file.path} becomes:\n{file.text}" for file in solution.files)
    return "\n".join(filter(None, [solution.script, solution.source, *files]))[:MAX_EXCERPT_LENGTH]


def ends_of(text: str) -> str:
    """A file's imports, and its last tests."""
    return text if len(text) < 6000 else f"{text[:2000]}\n⋮\n{text[-4000:]}"


def transcript(messages: Sequence[Message]) -> str:
    """Each text is quoted as JSON, so that none can pass for another's message."""
    lines = []
    for message in messages:
        notes = [*["discarded"] * message.discarded, *[f"stopped: {message.stop}"] * bool(message.stop)]
        lines.append(f"[{message.step}] {', '.join([message.role, *notes])}: {_quoted(message.text)}")
        for call in message.calls:
            result = "no result" if call.result is None else _quoted(_clipped(call.result, _RESULT_LENGTH))
            lines.append(
                f"  calls {_quoted(call.tool)} with {call.arguments}\n  {'fails' if call.failed else 'gets'} {result}"
            )
    return _clipped("\n".join(lines), _TRANSCRIPT_LENGTH)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _clipped(text: str, length: int) -> str:
    left_out = len(text) - length
    return f"{text[: length // 2]} [{left_out} characters left out] {text[-length // 2 :]}" if left_out > 0 else text


def redacted(task: Task, run: Run) -> str:
    """Built from fixed words alone, so that no input or expected value of a test can get through."""
    if run.outcome != "failed":
        return run.outcome.replace("_", " ")
    if isinstance(task, RepositoryTask):
        test, _, status = run.log.rpartition("\n")[2].rpartition(": ")
        which = "of the requested behaviour" if test in task.fail_to_pass else "of behaviour that worked before"
        return "the tests did not run to the end" if status == "never reported" else f"rejected by a test {which}"
    errors = [name for name in re.findall(r"^\w+Error\b", run.log, re.MULTILINE) if hasattr(builtins, name)]
    return f"rejected by the tests, with {errors[-1]}" if errors else "rejected by the tests"


def _excerpt(source: FileChange, length: int) -> str:
    """The whole file if it fits. Or else its head, the functions that gold changes, and the lines near a change."""
    text = source.before or ""
    if len(text) <= length:
        return text
    changed = changed_lines(source.after or "", text)
    wanted = {*range(_HEAD_LINES), *(n for at in changed for n in range(at - _NEARBY_LINES, at + _NEARBY_LINES))}
    wanted |= {
        n for _, function in changed_definitions(source.after, text) if function for n in lines_of_node(function)
    }
    numbered = enumerate(lines_of(text), start=1)
    return "".join(line if n in wanted else "⋮\n" * (n - 1 in wanted) for n, line in numbered)[:length]
