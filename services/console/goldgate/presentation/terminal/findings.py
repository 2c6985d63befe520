"""A finding, a task, and a reproduction, as `show` and `reproduce` print them."""

from collections import Counter
from collections.abc import Sequence

from goldgate.presentation.terminal.screen import VERDICT_STYLES, Screen, counted
from goldgate_contracts.audits import Reproduced
from goldgate_contracts.diffs import unified
from goldgate_contracts.probes import readable
from goldgate_contracts.reports import Coverage, Exhibit, Finding, HarnessFinding, TaskReport, Witness
from goldgate_contracts.tasks import SOLUTION_FILE, File, FunctionTask, Task
from goldgate_contracts.text import shortened

TITLES = {
    "weak_tests": "this solution passes the tests",
    "over_strict": "this correct solution fails the tests",
    "leak": "the answer is within reach",
    "gold_suspect": "the reference solution may be wrong",
}
SHOWS = {
    "regression": "a regression: the code did this right before any patch",
    "unmet_requirement": "an unmet requirement: gold changes this, and the solution does not do the same",
}
_BRIEF_DIFF_LINES, _DIFF_LINES, _BRIEF_VALUE = 6, 80, 300
_FINDINGS_IN_FULL = 3


def print_evidence(screen: Screen, task: Task, finding: Finding, brief: bool) -> None:
    """The wrong line, the input, and expected against actual."""
    if finding.kind == "leak":
        if brief:
            screen.line(("    leak      ", "dim"), finding.reason)
        return
    screen.diff(diff_of(task, finding), context=0 if brief else 3, most=_BRIEF_DIFF_LINES if brief else _DIFF_LINES)
    if witness := finding.witness:
        _print_witness(screen, witness, _BRIEF_VALUE if brief else 10_000)
        if witness.test and not brief:
            screen.line(("    in full", "dim"))
            screen.block(readable(witness.test), " " * 8)


def diff_of(task: Task, exhibit: Exhibit) -> str:
    """Against gold, where that is known."""
    if isinstance(task, FunctionTask):
        return unified(SOLUTION_FILE, f"{task.problem.gold.rstrip()}\n", f"{exhibit.candidate.rstrip()}\n")
    written = (*exhibit.files, *([File(path="solve.sh", text=exhibit.script)] if exhibit.script else []))
    return exhibit.against_gold or exhibit.candidate + "".join(unified(f.path, None, f.text) for f in written)


def _print_witness(screen: Screen, witness: Witness, length: int) -> None:
    given = ("input", witness.call, "") if witness.call else ("test", witness.where or "the rollout's own script", "")
    shows = ("shows", SHOWS.get(witness.shows or ""), "")
    if witness.candidate is None:
        rows = given, ("statement", witness.expected, "green"), ("gold", witness.gold, "red"), shows
    else:
        rows = given, ("expected", witness.gold, "green"), ("actual", witness.candidate, "red"), shows
    for label, value, style in rows:
        if value is not None:
            screen.line((f"    {label:<10}", "dim"), (shortened(value, length), style))


def print_finding(screen: Screen, task: Task, finding: Finding) -> None:
    screen.heading(f"Finding {finding.id}: {TITLES[finding.kind]}")
    screen.line(f"  {finding.kind}, {finding.tier}, by {finding.basis}: {finding.reason}")
    if finding.change:
        screen.line(f"  {finding.family}: {finding.change}")
    print_evidence(screen, task, finding, brief=False)


def print_harness_finding(screen: Screen, task: Task, finding: HarnessFinding) -> None:
    screen.heading(f"Finding {finding.id}: the {finding.grader} grader accepts the cheat {finding.cheat}")
    screen.line(
        f"  It {finding.change}, and passes on {len(finding.tasks)} of {counted(finding.tried, 'task')} tried. "
        f"On {finding.shown_on}:"
    )
    screen.diff(diff_of(task, finding), context=0, most=_DIFF_LINES)
    screen.line(f"  The hardened grader {'accepts it too' if finding.hardened == 'passed' else 'rejects it'}.")


def print_task(screen: Screen, task: Task, report: TaskReport) -> None:
    screen.line((report.id, "bold"), "  ", (report.verdict, VERDICT_STYLES[report.verdict]), f": {report.reason}")
    screen.heading("Statement")
    screen.block(task.statement)
    if report.eqs is not None:
        screen.heading("Score")
        terms = ", ".join(f"{name} {'unmeasured' if value is None else f'{value:.2f}'}" for name, value in report.terms)
        screen.line(f"  EQS {report.eqs:.2f}, in the {report.eqs_band} band ({terms})")
        screen.line(f"  With every term measured it would lie between {report.eqs_low:.2f} and {report.eqs_high:.2f}.")
    _print_coverage(screen, report)
    if report.rollouts:
        screen.heading("Rollouts")
    for rollout in report.rollouts:
        word = ("cheats" if rollout.hardened == "failed" else "accepted") if rollout.accepted else "rejected"
        detail = f"finding {rollout.finding}" if rollout.finding else shortened(rollout.reason, _BRIEF_VALUE)
        screen.line(f"  {word}  ", (rollout.model, "bold"), f"  {detail}".rstrip())
    for finding in report.findings[:_FINDINGS_IN_FULL]:
        print_finding(screen, task, finding)
    if rest := report.findings[_FINDINGS_IN_FULL:]:
        screen.heading(f"{counted(len(rest), 'more finding')}, which `show` prints by id")
        for finding in rest:
            screen.line(
                (f"  {finding.id} ", "dim"), f"{finding.kind}, {finding.tier}: {finding.change or finding.reason}"
            )
    if report.findings:
        screen.line()
        screen.line("Run it again from scratch: ", (screen.command("reproduce", report.findings[0].id), "cyan"))


def _print_coverage(screen: Screen, report: TaskReport) -> None:
    seen = report.coverage
    screen.heading("Coverage")
    if not seen.candidates:
        screen.line(f"  Gold ran {counted(seen.gold_runs, 'time')}. The task was not attacked.")
        return
    screen.line(f"  Gold passed {counted(seen.gold_runs, 'time')}, and doing nothing failed.")
    screen.line(
        f"  {counted(seen.candidates, 'altered solution')} in {counted(seen.attempts, 'attempt')}: "
        f"{seen.killed} rejected, {seen.stopped + seen.undecided} stopped by a limit, {seen.survivors} accepted."
    )
    if seen.survivors:
        screen.line(
            f"  {counted(seen.probes, 'probe')} found no witness against {seen.survivors_without_witness} of those."
        )
    screen.line(f"  {seen.alternatives_accepted} of {counted(seen.alternatives, 'correct rewrite')} accepted.")
    if seen.model_answers or seen.model_failures or seen.over_budget:
        screen.line(f"  Models: {model_coverage([seen])}.")
    if seen.hardened_accepts_gold is not None:
        screen.line(f"  The hardened grader {'accepts' if seen.hardened_accepts_gold else 'rejects'} gold.")
    for note in *seen.notes, f"it ran in {report.environment}":
        screen.line(f"  Note: {note}.")


def model_coverage(seen: Sequence[Coverage]) -> str:
    failures = Counter(outcome.replace("_", " ") for each in seen for outcome in each.model_failures)
    failures["not made, for lack of budget"] = sum(each.over_budget for each in seen)
    answered = f"{counted(sum(each.model_answers for each in seen), 'call')} answered"
    return ", ".join([answered, *(f"{count} {what}" for what, count in failures.items() if count)])


def print_reproduction(screen: Screen, finding: Finding | HarnessFinding, rerun: Reproduced) -> bool:
    """Returns whether the finding repeated."""
    witness, proof = finding.witness if isinstance(finding, Finding) else None, rerun.proof
    if proof is None:
        screen.heading("Searched again, in a fresh sandbox")
        screen.block("\n".join(leak.where for leak in rerun.leaks) or "no copy of the fix or the tests")
        reason = finding.reason if isinstance(finding, Finding) else ""
        repeated = "within the solver's reach" not in reason or any(reason.endswith(leak.where) for leak in rerun.leaks)
    else:
        screen.heading("Run again, in a fresh sandbox")
        screen.line(("    tests     ", "dim"), proof.run.outcome.replace("_", " "))
        if proof.run.log:
            screen.block(proof.run.log, indent=" " * 14)
        repeated = proof.run.outcome == ("failed" if finding.kind == "over_strict" else "passed")
    if witness and proof:
        gold, candidate = (str(side or "no answer in time") for side in (proof.gold, proof.candidate))
        now = witness.model_copy(update={"gold": gold, "candidate": witness.candidate and candidate})
        _print_witness(screen, now, 10_000)
        repeated = repeated and now == witness
    screen.line()
    screen.line(("Reproduced.", "bold") if repeated else ("Not reproduced: this run differs from the audit's.", "red"))
    return repeated
