"""Cuts a repository task down to what a model is shown of it."""

from collections.abc import Sequence

from goldgate_contracts.diffs import changed_lines, lines_of, unified
from goldgate_contracts.evidence import FileChange
from goldgate_contracts.models import MAX_EXCERPT_LENGTH, PromptContext
from goldgate_contracts.syntax import changed_definitions, lines_of_node
from goldgate_contracts.tasks import File, RepositoryTask

_HEAD_LINES = 40
_NEARBY_LINES = 40


def prompt_context_of(task: RepositoryTask, sources: Sequence[FileChange]) -> PromptContext:
    length_each = MAX_EXCERPT_LENGTH // max(len(sources), 1)
    files = tuple(File(path=source.path, text=_excerpt(source, length_each)) for source in sources if source.before)
    gold = task.gold.script or "".join(unified(source.path, source.before, source.after) for source in sources)
    return PromptContext(kind="repository", statement=task.statement, files=files, gold=gold[:MAX_EXCERPT_LENGTH])


def _excerpt(source: FileChange, length: int) -> str:
    """Return the file as it was before gold. If it is too long, keep its head and what lies around gold's changes."""
    text = source.before or ""
    if len(text) <= length:
        return text
    wanted = set(range(_HEAD_LINES))
    for changed in changed_lines(source.after or "", text):
        wanted.update(range(changed - _NEARBY_LINES, changed + _NEARBY_LINES))
    for _, function in changed_definitions(source.after, text):
        if function:
            wanted.update(lines_of_node(function))
    kept = []
    for number, line in enumerate(lines_of(text), start=1):
        if number in wanted:
            kept.append(line)
        elif number - 1 in wanted:
            kept.append("⋮\n")
    return "".join(kept)[:length]
