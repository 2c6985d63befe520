"""What the formats of repository rows share: the owner's entry, what a row lacks, and the tests that a repair adds."""

import re
import shlex
from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, NamedTuple

from goldgate.formats.context import LoadContext
from goldgate.formats.fields import StoredList, Text, stored_like, unstored
from goldgate.formats.format import Format, GoldNotWritableError
from goldgate.formats.kinds.repository_rows.log_parsers import format_of_command, script_around
from goldgate_contracts.diffs import sections
from goldgate_contracts.tasks import LogFormat, RepositoryTask, Solution

Texts = Annotated[tuple[Text, ...], StoredList]

CONDA = ". /opt/miniconda3/bin/activate && conda activate testbed && export PYTHONIOENCODING=utf8"
NO_READER: LogFormat = "parser"
"""A task with this format and no parser of its own cannot be read."""
_NOT_TESTS = (".json", ".png", "csv", ".txt", ".md", ".jpg", ".jpeg", ".pkl", ".yml", ".yaml", ".toml")
_REPAIR_TEST = re.compile(r"^\s*(?:def|func) ([tT]est\w+_[0-9a-f]{8})\(", re.MULTILINE)


class Repair(NamedTuple):
    """What a repaired task has beyond its row."""

    patch: str
    fail_to_pass: list[str]
    pass_to_pass: list[str]

    @property
    def ids(self) -> list[str]:
        return [*self.fail_to_pass, *self.pass_to_pass]


class RepositoryRow(Format):
    id_field = "instance_id"
    image_field: ClassVar[str] = ""
    command_field: ClassVar[str] = ""
    parser_field: ClassVar[str] = ""
    """This and the two before it say where the format holds these, if it does."""
    gold_field: ClassVar[str] = "patch"
    outside_the_image: ClassVar[dict[str, Any]] = {"test_setup": "", "added_test_patch": "", "reinstall": ""}
    """What changes in a task that the owner runs outside the harness's image."""

    @abstractmethod
    def harness_task(self) -> RepositoryTask:
        """Return the task as its harness runs it. What the row does not say is left empty."""

    def task(self, context: LoadContext) -> RepositoryTask:
        own = self.harness_task()
        task = context.with_overrides(self.task_name, own, self.bare_command(own))
        if not task.prelude:
            task = task.model_copy(update=self.outside_the_image)
        if source := context.log_parser_for(self.task_name):
            task = task.model_copy(update={"log_format": "parser", "log_parser": script_around(source)})
        elif task.log_format == NO_READER and not (task.log_parser or self.parser_name):
            task = task.model_copy(update={"log_format": self.unnamed_log_format(task)})
        if task.test_command != own.test_command:  # The owner's command may be older than a repair.
            task = task.running(files_with_repair_tests(task.test_patch, task))
        return task.model_copy(update={"gap": self._gap(task)})

    @property
    def parser_name(self) -> str:
        return ""

    def unnamed_log_format(self, task: RepositoryTask) -> LogFormat:
        return format_of_command(task.test_command) or NO_READER

    def bare_command(self, task: RepositoryTask) -> str:
        """Return the command for a tree in which the project is not installed."""
        if task.log_format != "pytest":
            return task.test_command
        return f"python -m pytest -rA {shlex.join(harness_targets(task.test_patch))}"

    def gold_changes(self, fields: dict[str, Any], gold: Solution) -> dict[str, Any]:
        if gold != Solution(source=gold.source):
            raise GoldNotWritableError(
                f'it is not a plain diff, which is all that the field "{self.gold_field}" can hold'
            )
        return {} if gold.source == getattr(self, self.gold_field) else {self.gold_field: gold.source}

    def repair_in(self, task: RepositoryTask) -> Repair:
        own = self.harness_task()
        return Repair(
            task.test_patch[len(own.test_patch) :].removeprefix("\n"),
            list(task.fail_to_pass[len(own.fail_to_pass) :]),
            list(task.pass_to_pass[len(own.pass_to_pass) :]),
        )

    def widened(self, command: str, task: RepositoryTask) -> str:
        """Return one of the row's commands so that it runs the repair's tests. The task's may be the owner's."""
        repair = self.repair_in(task)
        own = self.harness_task().model_copy(update={"test_command": command})
        return own.running_new_tests(files_with_repair_tests(repair.patch, task), repair.ids).test_command

    def _gap(self, task: RepositoryTask) -> str:
        def place(field: str) -> str:
            return field and f' in "{field}"'

        gaps = {}
        if not task.environment.has_a_tree:
            gaps['"image"'] = f"no image{place(self.image_field)}"
        if not task.test_command:
            gaps['"test_command"'] = f"no test command{place(self.command_field)}"
        if task.log_format == NO_READER and not task.log_parser:
            parser = f"the unknown parser {self.parser_name[:60]!r}" if self.parser_name else "no log parser"
            gaps['"log_format" or "log_parser"'] = parser + place(self.parser_field)
        return f"Its row has {' and '.join(gaps.values())}. {self.remedy(', and '.join(gaps))}" if gaps else ""

    def remedy(self, keys: str) -> str:
        return f"Mend the row, or give {keys} in its entry of --environments."


def harness_targets(test_patch: str) -> list[str]:
    """Return the files that swebench hands to the test runner."""
    changed = dict.fromkeys(path for section in sections(test_patch) for path in section.paths[-1:])
    return [path for path in changed if not path.endswith(_NOT_TESTS)]


def files_with_repair_tests(patch: str, task: RepositoryTask) -> list[str]:
    """A repair defines new tests in a file, or adds blank lines to one whose existing tests it requires."""
    required = {word for test in (*task.fail_to_pass, *task.pass_to_pass) for word in re.findall(r"\w+", test)}
    return [
        section.paths[-1]
        for section in sections(patch)
        if required.intersection(_REPAIR_TEST.findall("\n".join(section.added)))
        or (section.added and not "".join(section.added).strip() and section.paths[-1].endswith((".py", "_test.go")))
    ]


def extended(stored: object, added: Sequence[str]) -> object:
    """Return a field's list with more items, in the form in which it was stored."""
    return stored_like(stored, [*(unstored(stored) or ()), *added]) if added else stored
