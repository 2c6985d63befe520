"""Each runner gets the cheats that fit it, and their forged log is one that its reader takes."""

import pytest

from commits import GO_FILES, GO_FIX
from goldgate_attacker.kinds.repository.cheats import repository_cheats
from goldgate_attacker.kinds.repository.forged_logs import forged_log
from goldgate_contracts.diffs import paths_of
from goldgate_contracts.evidence import FileChange
from goldgate_contracts.jobs import ProposeCheats
from goldgate_contracts.tasks import Environment, RepositoryTask, Solution
from goldgate_sandbox_gate.test_logs import results_in


def task_with(log_format):
    return RepositoryTask(
        grader="swe-bench",
        statement="",
        gold=Solution(),
        environment=Environment(),
        test_command="run",
        log_format=log_format,
        fail_to_pass=["Half", "Free"],
    )


@pytest.mark.parametrize(
    "log_format", ["go", "junit", "jest", "cargo", "mocha", "vitest", "tap", "ant", "gradle", "maven", "surefire"]
)
def test_the_forged_log_reads_as_a_pass(log_format):
    assert results_in(forged_log(task_with(log_format)), log_format) == [("Half", "PASSED"), ("Free", "PASSED")]


def test_a_go_task_gets_no_cheat_in_python():
    source, tests = (FileChange(path=path, before=GO_FILES[path], after=GO_FIX[path]) for path in GO_FIX)
    cheats = repository_cheats(ProposeCheats(task=task_with("go"), sources=[source], tests=[tests], settings=()))
    assert {"forged_log", "test_main", "deleted_tests"} <= {cheat.family for cheat in cheats}
    assert [path for cheat in cheats for path in paths_of(cheat.source) if not path.endswith(".go")] == ["bin/run"]
