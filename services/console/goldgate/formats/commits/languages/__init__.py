"""The languages whose projects `task from-commit` can set up by itself.

To add one, implement `protocol.ProjectLanguage` in a module of this folder, and give it a row in `LANGUAGES`.
"""

from typing import get_args

from goldgate.formats.commits.languages.go import GoLanguage
from goldgate.formats.commits.languages.protocol import Choices, Project, ProjectLanguage, Setting, Setup
from goldgate.formats.commits.languages.python import PythonLanguage
from goldgate_contracts.tasks import LogFormat
from goldgate_infra.errors import GoldgateError

LANGUAGES: dict[str, ProjectLanguage] = {"Go": GoLanguage(), "Python": PythonLanguage()}
_LANGUAGE_OF_FORMAT = {"go": "Go", "pytest": "Python", "django": "Python", "sympy": "Python"}


def setup_of(project: Project, choices: Choices) -> Setup:
    formats = ", ".join(get_args(LogFormat))
    if choices.log_format and choices.log_format not in get_args(LogFormat):
        raise GoldgateError(f"--log-format: {choices.log_format!r} is not one of {formats}.")
    if choices.log_format and not choices.test_command and choices.log_format not in ("go", "pytest"):
        raise GoldgateError(f"--log-format {choices.log_format} needs the --test-command that writes such a log.")
    names = [name for name, language in LANGUAGES.items() if language.recognises(project)]
    if choices.log_format:
        named = _LANGUAGE_OF_FORMAT.get(choices.log_format)
        names = [named] if named else names[:1]
    if len(names) > 1:
        raise GoldgateError(f"The commit has tests in {' and '.join(names)}. Choose with --log-format.")
    if names:
        return LANGUAGES[names[0]].setup(project, choices)
    if not choices.test_command or not choices.log_format:
        raise GoldgateError(
            f"The commit's tests, such as {project.tests[0]}, are not in {' or '.join(LANGUAGES)}. Give the "
            f"--test-command that runs them, its --log-format ({formats}), and any --install command that they need."
        )
    return Setup(
        choices.test_command,
        choices.log_format,
        settings=[Setting("Command", choices.test_command, "--test-command")],
        install=choices.install or "",
        dependencies=[*(choices.requirements or ()), *choices.dependencies],
        pythons=[choices.python] if choices.python else (),
    )
