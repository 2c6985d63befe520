"""SWE-bench-Live's rows, which list their own commands. Those of other languages than Python hold a parser too."""

from typing import Any

from goldgate.formats.fields import Text, stored_like
from goldgate.formats.kinds.repository_rows.log_parsers import format_of_parser, script_around
from goldgate.formats.kinds.repository_rows.row import NO_READER, Texts
from goldgate.formats.kinds.repository_rows.swe_bench import SweBench
from goldgate_contracts.tasks import Environment, RepositoryTask

_INTERACTIVE_SHELL = "PS1='$ '; [ ! -f ~/.bashrc ] || . ~/.bashrc; :"
"""The harness types its commands into a terminal, and the images set their tools up for that."""


class SweBenchLive(SweBench):
    title = "SWE-bench-Live"
    image_field = "docker_image"
    command_field = "test_cmds"
    test_cmds: Texts
    rebuild_cmds: Texts = ()
    print_cmds: Texts = ()
    log_parser: Text = ""
    parser: Text = ""

    @classmethod
    def accepts(cls, fields: dict[str, Any]) -> bool:
        return fields.get("test_cmds") != ""

    @property
    def parser_name(self) -> str:
        return self.log_parser or self.parser

    def harness_task(self) -> RepositoryTask:
        published = f"starryzhang/sweb.eval.x86_64.{self.instance_id.replace('__', '_1776_').lower()}"
        is_source = "def parser" in self.parser_name
        return self.task_with(
            grader="swe-bench-live",
            environment=Environment(image=self.own_image or published),
            prelude=_INTERACTIVE_SHELL,
            test_command=self._command(),
            log_format=format_of_parser(self.parser_name) or NO_READER,
            log_parser=script_around(self.parser_name) if is_source else "",
        )

    def changes(self, fields: dict[str, Any], task: RepositoryTask) -> dict[str, Any]:
        commands = [self.widened(command, task) for command in self.test_cmds]
        return super().changes(fields, task) | {"test_cmds": stored_like(fields["test_cmds"], commands)}

    def _command(self) -> str:
        """Only what the last group of commands prints is the log."""
        if not "".join(self.test_cmds).strip():
            return ""
        groups = ("\n".join(group) for group in (self.rebuild_cmds, self.test_cmds, self.print_cmds))
        *unread, last = filter(str.strip, groups)
        return "".join(f"{{ {group}\n}} >/dev/null 2>&1\n" for group in unread) + f"{{ {last}\n}} 2>&1"
