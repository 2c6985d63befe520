"""SWE-rebench's rows, which say in `install_config` how their tests run. Its two versions have different harnesses."""

import shlex
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator

from goldgate.formats.fields import StoredObject, Text, stored_like, unstored
from goldgate.formats.kinds.repository_rows.log_parsers import format_of_command, format_of_parser
from goldgate.formats.kinds.repository_rows.row import CONDA, NO_READER, harness_targets
from goldgate.formats.kinds.repository_rows.swe_bench import SweBench
from goldgate_contracts.tasks import Environment, LogFormat, RepositoryTask

_Commands = Annotated[list[Text], BeforeValidator(lambda value: [value] if isinstance(value, str) else value or [])]


class _InstallConfig(BaseModel):
    test_cmd: _Commands = []
    install: _Commands = []
    eval_commands: _Commands = []
    log_parser: Text | None = None


class SweRebench(SweBench):
    """The first version runs in a fork of swebench, with the files of the test patch after its command."""

    title = "SWE-rebench"
    image_field = "docker_image"
    command_field = "install_config.test_cmd"
    parser_field = "install_config.log_parser"
    install_config: Annotated[_InstallConfig, StoredObject]

    @classmethod
    def accepts(cls, fields: dict[str, Any]) -> bool:
        return fields.get("install_config") != "" and not _is_v2(fields)

    @property
    def parser_name(self) -> str:
        return self.install_config.log_parser or ""

    def harness_task(self) -> RepositoryTask:
        config = self.install_config
        runner = " ".join(config.test_cmd).strip()
        return self.task_with(
            grader="swe-rebench",
            environment=Environment(image=self.own_image),
            prelude="\n".join([f"{CONDA} && {{", *config.eval_commands, ":; }"]),
            fuzzy=True,
            reinstall="\n".join(config.install),
            test_command=runner and f"{runner} {shlex.join(harness_targets(self.test_patch))}",
            log_format=self._log_format(runner),
        )

    def _log_format(self, command: str) -> LogFormat:
        return (format_of_parser(self.parser_name) if self.parser_name else format_of_command(command)) or NO_READER


class SweRebenchV2(SweRebench):
    title = "SWE-rebench V2"
    image_field = "image_name"
    responses_create_params: Any = None
    """Only NeMo Gym's copies of the rows have this. It does not mind if tests pass that the row does not list."""

    @classmethod
    def accepts(cls, fields: dict[str, Any]) -> bool:
        return _is_v2(fields)

    def harness_task(self) -> RepositoryTask:
        commands = "\n".join(filter(str.strip, self.install_config.test_cmd))
        return self.task_with(
            grader="swe-rebench-v2",
            environment=Environment(image=self.own_image, root=f"/{self.repo.split('/')[-1]}"),
            prelude="git -c safe.directory='*' reset -q --hard HEAD",
            env={"_JAVA_OPTIONS": "-Djava.net.preferIPv6Addresses=false"},
            apply_args=("--recount", "--ignore-space-change"),
            test_command=commands and f"set -e\n{commands}",
            log_format=self._log_format(commands),
            eval_type="pass_and_fail" if self.responses_create_params else "exact",
        )

    def changes(self, fields: dict[str, Any], task: RepositoryTask) -> dict[str, Any]:
        stored = fields["install_config"]
        config = unstored(stored)
        commands = [self.widened(command, task) for command in self.install_config.test_cmd]
        if commands != self.install_config.test_cmd:
            test_cmd = commands[0] if isinstance(config["test_cmd"], str) else commands
            stored = stored_like(stored, config | {"test_cmd": test_cmd})
        return super().changes(fields, task) | {"install_config": stored}


def _is_v2(fields: dict[str, Any]) -> bool:
    config = unstored(fields.get("install_config"))
    return isinstance(config, dict) and (
        "language" in fields or bool(config.get("base_image_name")) or isinstance(config.get("test_cmd"), list)
    )
