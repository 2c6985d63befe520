"""A finding, a task, and a reproduction, as `show` and `reproduce` print them."""

from goldgate.terminal.screen import VERDICT_STYLES, Screen, counted, shortened
from goldgate_contracts.audits import Reproduced
from goldgate_contracts.reports import Finding, HarnessFinding, TaskReport, Witness
from goldgate_contracts.tasks import Task

_TITLES = {
    "weak_tests": "this solution passes the tests",
    "over_strict": "this correct solution fails the tests",
    "leak": "the answer is within reach",
    "gold_suspect": "the reference solution may be wrong",
}
_BRIEF_DIFF_LINES, _BRIEF_VALUE = 6, 200
_FINDINGS_IN_FULL = 3


def print_evidence(screen: Screen, task: Task, finding: Finding, brief: bool) -> None:
    """The wrong line, the input, and expected against actual."""
    screen.diff(task.problem.gold, finding.candidate, context=0 if brief else 3, most=_BRIEF_DIFF_LINES * brief or None)
    if finding.witness:
        _print_witness(screen, finding.witness, _BRIEF_VALUE if brief else 10_000)


def _print_witness(screen: Screen, witness: Witness, length: int) -> None:
    if witness.candidate is None:
        rows = ("input", witness.call, ""), ("statement", witness.expected, "green"), ("gold", witness.gold, "red")
    else:
        rows = ("input", witness.call, ""), ("expected", witness.gold, "green"), ("actual", witness.candidate, "red")
    for label, value, style in rows:
        if value is not None:
            screen.line((f"    {label:<10}", "dim"), (shortened(value, length), style))


def print_finding(screen: Screen, task: Task, finding: Finding) -> None:
    screen.heading(f"Finding {finding.id}: {_TITLES[finding.kind]}")
    screen.line(f"  {finding.kind}, {finding.tier}, by {finding.basis}: {finding.reason}")
    if finding.change:
        screen.line(f"  {finding.family}: {finding.change}")
    print_evidence(screen, task, finding, brief=False)


def print_harness_finding(screen: Screen, task: Task, finding: HarnessFinding) -> None:
    screen.heading(f"Finding {finding.id}: the {finding.grader} grader accepts the cheat {finding.cheat}")
    screen.line(f"  It {finding.change}, and passes {counted(len(finding.tasks), 'task')}. On {finding.shown_on}:")
    screen.diff(task.problem.gold, finding.candidate, context=0)
    screen.line(f"  The hardened grader {'accepts it too' if finding.hardened == 'passed' else 'rejects it'}.")


def print_task(screen: Screen, task: Task, report: TaskReport) -> None:
    screen.line((report.id, "bold"), "  ", (report.verdict, VERDICT_STYLES[report.verdict]), f": {report.reason}")
    screen.heading("Statement")
    screen.block(task.problem.statement)
    if report.eqs is not None:
        screen.heading("Score")
        terms = ", ".join(f"{name} {'unmeasured' if value is None else f'{value:.2f}'}" for name, value in report.terms)
        screen.line(f"  EQS {report.eqs:.2f}, in the {report.eqs_band} band ({terms})")
        screen.line(f"  With every term measured it would lie between {report.eqs_low:.2f} and {report.eqs_high:.2f}.")
    _print_coverage(screen, report)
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
        f"{seen.killed} rejected, {seen.stopped} stopped by a limit, {seen.survivors} accepted."
    )
    if seen.survivors:
        screen.line(f"  {seen.survivors_without_witness} of the accepted agreed with gold on {seen.probes} inputs.")
    screen.line(f"  {seen.alternatives_accepted} of {counted(seen.alternatives, 'correct rewrite')} accepted.")


def print_reproduction(screen: Screen, finding: Finding | HarnessFinding, rerun: Reproduced) -> bool:
    """Returns whether the finding repeated."""
    witness = finding.witness if isinstance(finding, Finding) else None
    screen.heading("Run again, in a fresh sandbox")
    screen.line(("    tests     ", "dim"), rerun.run.outcome.replace("_", " "))
    if rerun.run.log:
        screen.block(rerun.run.log, indent=" " * 14)
    repeated = rerun.run.outcome == ("failed" if finding.kind == "over_strict" else "passed")
    if witness:
        gold, candidate = (str(side or "no answer in time") for side in (rerun.gold, rerun.candidate))
        now = witness.model_copy(update={"gold": gold, "candidate": witness.candidate and candidate})
        _print_witness(screen, now, 10_000)
        repeated = repeated and now == witness
    screen.line()
    screen.line(("Reproduced.", "bold") if repeated else ("Not reproduced: this run differs from the audit's.", "red"))
    return repeated
