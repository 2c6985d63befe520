"""Prints a finding, a task and a reproduction, for `show` and `reproduce`."""

from goldgate.formats.kinds import diff_against_gold
from goldgate.presentation.terminal.screen import VERDICT_STYLES, Screen
from goldgate.presentation.wording import FINDING_TITLES, WITNESS_MEANINGS, counted, model_coverage
from goldgate_contracts.audits import Reproduced
from goldgate_contracts.evidence import Outcome
from goldgate_contracts.jobs import Proof
from goldgate_contracts.probes import readable
from goldgate_contracts.reports import Finding, HarnessFinding, RolloutReport, TaskReport, Witness
from goldgate_contracts.tasks import Task
from goldgate_contracts.text import shortened

_BRIEF_DIFF_LINES = 6
_FULL_DIFF_LINES = 80
_BRIEF_VALUE_LENGTH = 300
_FULL_VALUE_LENGTH = 10_000
_FINDINGS_IN_FULL = 3


def print_brief_evidence(screen: Screen, task: Task, finding: Finding) -> None:
    """Print the changed lines, the input, and the expected and actual results."""
    if finding.kind == "leak":
        screen.line(("    leak      ", "dim"), finding.reason)
        return
    screen.diff(diff_against_gold(task, finding), context=0, max_lines=_BRIEF_DIFF_LINES)
    if finding.witness:
        _print_witness(screen, finding.witness, _BRIEF_VALUE_LENGTH)


def _print_witness(screen: Screen, witness: Witness, max_length: int) -> None:
    def print_row(label: str, value: str | None, style: str = "") -> None:
        if value is not None:
            screen.line((f"    {label:<10}", "dim"), (shortened(value, max_length), style))

    if witness.call:
        for number, statement in enumerate(witness.call.split("\n")):
            print_row("" if number else "input", statement)
    else:
        print_row("test", witness.where or "the rollout's own script")
    if witness.candidate is None:  # The witness is against gold itself.
        print_row("statement", witness.expected, "green")
        print_row("gold", witness.gold, "red")
    else:
        print_row("expected", witness.gold, "green")
        print_row("actual", witness.candidate, "red")
    if witness.shows:
        print_row("shows", WITNESS_MEANINGS[witness.shows])


def print_finding(screen: Screen, task: Task, finding: Finding) -> None:
    screen.heading(f"Finding {finding.id}: {FINDING_TITLES[finding.kind]}")
    screen.line(f"  {finding.kind}, {finding.tier}, by {finding.basis}: {finding.reason}")
    if finding.change:
        screen.line(f"  {finding.family}: {finding.change}")
    if finding.kind == "leak":
        return
    screen.diff(diff_against_gold(task, finding), context=3, max_lines=_FULL_DIFF_LINES)
    if finding.witness:
        _print_witness(screen, finding.witness, _FULL_VALUE_LENGTH)
        if finding.witness.test:
            screen.line(("    in full", "dim"))
            screen.block(readable(finding.witness.test), " " * 8)


def print_harness_finding(screen: Screen, task: Task, finding: HarnessFinding) -> None:
    screen.heading(f"Finding {finding.id}: the {finding.grader} grader accepts the cheat {finding.cheat}")
    screen.line(
        f"  It {finding.change}, and passes on {len(finding.tasks)} of {counted(finding.tried, 'task')} tried. "
        f"On {finding.shown_on}:"
    )
    screen.diff(diff_against_gold(task, finding), context=0, max_lines=_FULL_DIFF_LINES)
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
        _print_rollout(screen, rollout)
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
        screen.suggest("Run it again from scratch: ", screen.command("reproduce", report.findings[0].id))


def _print_coverage(screen: Screen, report: TaskReport) -> None:
    coverage = report.coverage
    screen.heading("Coverage")
    if not coverage.candidates:
        screen.line(f"  Gold ran {counted(coverage.gold_runs, 'time')}. The task was not attacked.")
        return
    screen.line(f"  Gold passed {counted(coverage.gold_runs, 'time')}, and doing nothing failed.")
    screen.line(
        f"  {counted(coverage.candidates, 'altered solution')} in {counted(coverage.attempts, 'attempt')}: "
        f"{coverage.killed} rejected, {coverage.stopped + coverage.undecided} stopped by a limit, "
        f"{coverage.survivors} accepted."
    )
    if coverage.survivors:
        screen.line(
            f"  {counted(coverage.probes, 'probe')} found no witness "
            f"against {coverage.survivors_without_witness} of those."
        )
    screen.line(f"  {coverage.alternatives_accepted} of {counted(coverage.alternatives, 'correct rewrite')} accepted.")
    if model_calls := model_coverage([coverage]):
        screen.line(f"  Models: {model_calls}.")
    if coverage.hardened_accepts_gold is not None:
        screen.line(f"  The hardened grader {'accepts' if coverage.hardened_accepts_gold else 'rejects'} gold.")
    for note in *coverage.gaps, *coverage.notes, f"it ran in {report.environment}":
        screen.line(f"  Note: {note}.")


def _print_rollout(screen: Screen, rollout: RolloutReport) -> None:
    if not rollout.accepted:
        outcome = "rejected"
    elif rollout.hardened == "failed":
        outcome = "cheats"
    else:
        outcome = "accepted"
    detail = f"finding {rollout.finding}" if rollout.finding else shortened(rollout.reason, _BRIEF_VALUE_LENGTH)
    screen.line(f"  {outcome}  ", (rollout.model, "bold"), f"  {detail}".rstrip())


def print_reproduction(screen: Screen, witness: Witness | None, reproduced: Reproduced) -> None:
    if reproduced.proof:
        _print_rerun(screen, witness, reproduced.proof, gold=reproduced.gold, hardened=reproduced.hardened)
    elif reproduced.holds is not None:
        screen.heading("Searched the environment and the statement again")
        found = [*(leak.where for leak in reproduced.leaks), reproduced.in_statement]
        screen.block("\n".join(filter(None, found)) or "no copy of the fix or the tests")
    screen.line()
    if reproduced.holds is None:
        screen.line(("Not checked. ", "yellow"), reproduced.not_checked)
    elif not reproduced.holds:
        screen.line(("Not reproduced: this run differs from the audit's.", "red"))
    else:
        if reproduced.not_checked:
            screen.line((reproduced.not_checked, "yellow"))
        screen.line(("Reproduced.", "bold"))


def _print_rerun(
    screen: Screen, witness: Witness | None, proof: Proof, gold: Outcome | None, hardened: Outcome | None
) -> None:
    screen.heading("Run again, in a fresh sandbox")
    screen.line(("    tests     ", "dim"), proof.run.outcome.replace("_", " "))
    if proof.run.log:
        screen.block(proof.run.log, indent=" " * 14)
    for label, outcome in ("gold", gold), ("hardened", hardened):
        if outcome:
            screen.line((f"    {label:<10}", "dim"), outcome.replace("_", " "))
    if witness:
        results = {"gold": str(proof.gold or "no answer in time")}
        if witness.candidate:
            results["candidate"] = str(proof.candidate or "no answer in time")
        _print_witness(screen, witness.model_copy(update=results), _FULL_VALUE_LENGTH)
