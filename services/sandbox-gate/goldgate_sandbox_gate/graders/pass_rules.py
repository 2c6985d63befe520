"""Each harness's rule for a pass, and the hardened rule. An objection is the reason for a failure, or "" for a pass.

The exported grader runs this module too, so it needs the standard library alone.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from goldgate_sandbox_gate import test_logs
from goldgate_sandbox_gate.test_logs.results import FAILURES, TestResult, first_unmet, matching_ids, worst_statuses

PLANTED_TEST_PASSED = "a planted test that must fail was not seen to fail"
_PASSES = ("PASSED", "XFAIL")
_TIMING = re.compile(r"\s*[\[(]\s*[\d.]+\s*m?s\s*[\])]$| in [\d.]+ m?sec\b", re.IGNORECASE)


@dataclass(frozen=True)
class PassRule:
    """Every listed test must pass. SWE-bench Pro and Multi-SWE-bench have this rule, and the others depart from it."""

    log_format: str
    fail_to_pass: Sequence[str]
    pass_to_pass: Sequence[str]
    statuses: Mapping[str, str]
    eval_type: str

    def results_in(self, log: str) -> list[TestResult]:
        return test_logs.results_in(log, self.log_format)

    def own_objection(self, results: Sequence[TestResult], exit_code: int) -> str:
        """A test's last result counts, wherever in the log it came from."""
        return first_unmet([*self.fail_to_pass, *self.pass_to_pass], dict(results), ["PASSED"])

    def hardened_objection(self, results: Sequence[TestResult], planted: str, excused: Mapping[str, str]) -> str:
        """The planted test must fail. Each other test's worst result counts, and it must be a pass or be excused."""
        planted_statuses = {status for test, status in results if planted in test}
        if not planted_statuses or planted_statuses - set(FAILURES):
            return PLANTED_TEST_PASSED
        return self._strict_objection(worst_statuses(result for result in results if planted not in result[0]), excused)

    def excused_tests(self, results_of_gold: Sequence[TestResult]) -> dict[str, str]:
        statuses = worst_statuses(results_of_gold)
        return {
            test: statuses[match]
            for test in (*self.fail_to_pass, *self.pass_to_pass)
            for match in matching_ids(test, statuses)
            if statuses[match] != "PASSED"
        }

    def met(self, log: str, excused: Mapping[str, str]) -> dict[str, bool]:
        """Say of each required test whether its worst result is the one that it should have."""
        statuses = worst_statuses(self.results_in(log))
        wanted = dict.fromkeys([*self.fail_to_pass, *self.pass_to_pass], "PASSED") | dict(self.statuses)
        return {
            test: not first_unmet([test], statuses, (status, excused.get(test, status)))
            for test, status in wanted.items()
        }

    def _strict_objection(self, statuses: Mapping[str, str], excused: Mapping[str, str]) -> str:
        for test in *self.fail_to_pass, *self.pass_to_pass:
            if objection := first_unmet([test], statuses, ("PASSED", excused.get(test, "PASSED"))):
                return objection
        return ""


class SweBenchRule(PassRule):
    """A PASS_TO_PASS test may be skipped, and a failing exit code must be explained by the log."""

    def own_objection(self, results: Sequence[TestResult], exit_code: int) -> str:
        statuses = dict(results)
        if exit_code and statuses and not set(FAILURES) & set(statuses.values()):
            return f"the tests exited with status {exit_code}, though the log shows no failure"
        if self.eval_type == "fail_only" and statuses:
            return _first_with(["FAILED"], [*self.fail_to_pass, *self.pass_to_pass], statuses)
        return first_unmet(self.fail_to_pass, statuses, _PASSES) or first_unmet(
            self.pass_to_pass, statuses, (*_PASSES, "SKIPPED")
        )


class SweSmithRule(PassRule):
    """A skipped test does not count, even in FAIL_TO_PASS. SWE-smith and SWE-rebench have this from swebench 4."""

    def own_objection(self, results: Sequence[TestResult], exit_code: int) -> str:
        return first_unmet([*self.fail_to_pass, *self.pass_to_pass], dict(results), (*_PASSES, "SKIPPED"))


class SweBenchLiveRule(PassRule):
    """A PASS_TO_PASS test need not run at all, and an expected failure is a failure."""

    def own_objection(self, results: Sequence[TestResult], exit_code: int) -> str:
        statuses = dict(results)
        return first_unmet(self.fail_to_pass, statuses, ["PASSED"]) or _first_with(
            [*FAILURES, "XFAIL"], self.pass_to_pass, statuses
        )


class SweRebenchV2Rule(PassRule):
    """The tests that pass must be exactly the listed ones. Some ids hold a duration, which does not count."""

    def results_in(self, log: str) -> list[TestResult]:
        listed = {_untimed(test): test for test in (*self.fail_to_pass, *self.pass_to_pass)}
        return [(listed.get(_untimed(test), test), status) for test, status in super().results_in(log)]

    def own_objection(self, results: Sequence[TestResult], exit_code: int) -> str:
        return super().own_objection(results, exit_code) or self._unlisted_pass(dict(results))

    def _strict_objection(self, statuses: Mapping[str, str], excused: Mapping[str, str]) -> str:
        return super()._strict_objection(statuses, excused) or self._unlisted_pass(statuses)

    def _unlisted_pass(self, statuses: Mapping[str, str]) -> str:
        if self.eval_type != "exact":
            return ""
        listed = {match for test in (*self.fail_to_pass, *self.pass_to_pass) for match in matching_ids(test, statuses)}
        # The harness's parser misses the tests of Cargo that have a space in their names, such as documentation tests.
        seen = (test for test in statuses if self.log_format != "cargo" or " " not in test)
        unlisted = next((test for test in seen if statuses[test] == "PASSED" and test not in listed), "")
        return unlisted and f"{unlisted}: passed, though the row does not list it"


class R2eGymRule(PassRule):
    """The statuses in pytest's summary must be exactly the expected ones, so a known failure must still fail."""

    def results_in(self, log: str) -> list[TestResult]:
        summary = test_logs.results_in(log.partition("short test summary info")[2], "pytest")
        named = [(".".join(test.split("::")[1:]).split(" - ")[0], status) for test, status in summary]
        return [(test, status) for test, status in named if status in ("PASSED", *FAILURES)]

    def own_objection(self, results: Sequence[TestResult], exit_code: int) -> str:
        return self._strict_objection(dict(results), {})

    def excused_tests(self, results_of_gold: Sequence[TestResult]) -> dict[str, str]:
        statuses = worst_statuses(results_of_gold)
        return {test: status for test, status in statuses.items() if self.statuses.get(test, status) != status}

    def _strict_objection(self, statuses: Mapping[str, str], excused: Mapping[str, str]) -> str:
        expected = {**self.statuses, **excused}
        for test in sorted(expected.keys() | statuses.keys()):
            if expected.get(test) != statuses.get(test):
                actual = statuses.get(test, "never reported")
                return f"{test}: {actual.lower()}, not {expected.get(test, 'absent').lower()}"
        return ""


def _first_with(unwanted: Sequence[str], tests: Sequence[str], statuses: Mapping[str, str]) -> str:
    """Name the first of these tests that has an unwanted status. One that was never reported has none."""
    found = ((test, statuses[match]) for test in tests for match in matching_ids(test, statuses))
    return next((f"{test}: {status.lower()}" for test, status in found if status in unwanted), "")


def _untimed(test: str) -> str:
    return _TIMING.sub("", " ".join(test.split()))


PASS_RULES = {
    "swe-bench": SweBenchRule,
    "swe-rebench": SweSmithRule,
    "swe-rebench-v2": SweRebenchV2Rule,
    "swe-bench-live": SweBenchLiveRule,
    "swe-bench-pro": PassRule,
    "multi-swe-bench": PassRule,
    "swe-smith": SweSmithRule,
    "r2e-gym": R2eGymRule,
}
