"""Which copies of a Go task's tests are proposed, and which of their reports may stand as gold's answer."""

import pytest

from commits import GO_FILES, GO_FIX
from goldgate_attacker.kinds.repository.go_probes import propose_go_tests
from goldgate_contracts.evidence import FileChange, Observation
from goldgate_contracts.jobs import ProposeGoTests
from goldgate_contracts.kinds import go_probes
from goldgate_contracts.probes import ENDS
from goldgate_sandbox_gate.kinds.repository.go_reports import can_be_the_answer, observation_of

SOURCE, TESTS = (FileChange(path=path, before=GO_FILES[path], after=GO_FIX[path]) for path in GO_FIX)


def probes_of(tests):
    return propose_go_tests(ProposeGoTests(sources=[SOURCE], tests=[tests], related=(), fail_to_pass=(), seed=0)).probes


def test_a_copy_has_one_row_with_one_input_changed_to_a_boundary_of_gold():
    probes = probes_of(TESTS)
    assert any('}{{"free", 500, 101, 0}}' in probe.source for probe in probes)
    assert all(('"free"' in probe.source) != ('"half"' in probe.source) for probe in probes)
    assert len({go_probes.name_in(probe.source) for probe in probes}) == len(probes)


def test_a_rows_name_its_answer_and_the_messages_are_left_alone():
    assert {probe.change.split("`")[3] for probe in probes_of(TESTS)} == {"50", "500", "150"}


def test_a_witness_gives_its_test_back():
    [probe, *_] = probes_of(TESTS)
    assert go_probes.added_test(go_probes.witness_patch(TESTS.after, probe, Observation(text=ENDS))) == (
        "shop_test.go",
        probe.source,
    )
    assert go_probes.added_test("assert discounted(1, 2) == 1") is None


@pytest.mark.parametrize(
    ("code", "said", "stands"),
    [
        (0, "PASS", True),
        (1, "--- FAIL: TestA (0.00s)\n    a_test.go:12: got 3, want 4\nFAIL", True),
        (
            1,
            "  a_test.go:9:\n\tError Trace:\t/a/a_test.go:9\n\tError:  \tNot equal:\n\texpected: 1\n\tactual  : 2",
            True,
        ),
        (1, '    a_test.go:12: Parse("x") = invalid digit, want <nil>', False),
        (1, "    a_test.go:12: expected an error", False),
        (1, "    a_test.go:12: the cache holds {a:1 hits:3}", False),
        (2, "    a_test.go:12: got 3, want 4\npanic: runtime error: index out of range [3]", False),
    ],
)
def test_gold_answers_only_where_it_passes_or_gives_another_value(code, said, stands):
    assert can_be_the_answer(observation_of(code, said)) == stands


def test_a_report_does_not_depend_on_where_the_copy_lies():
    one = observation_of(1, "--- FAIL: TestA_1 (0.01s)\n    TestA_1.go:3: got 3\nFAIL\ncoverage: 5.0% of statements")
    assert one == observation_of(1, "--- FAIL: TestA_1 (0.00s)\n    a_test.go:90: got 3\nFAIL")
    assert one.text not in (ENDS, observation_of(1, "    a_test.go:90: got 4").text)


def test_a_test_that_runs_out_of_time_gives_no_answer():
    assert observation_of(2, "panic: test timed out after 5s") is None
