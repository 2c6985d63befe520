"""The command line. It imports nothing heavy until a command runs, so that --help is instant."""

import argparse
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

DEFAULT_DATA_DIR = ".goldgate"

Add = Callable[..., object]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        self.exit(1, f"{self.prog}: {message}\n")  # Not argparse's 2, which --check gives a meaning.


class _Group:
    def __init__(self, parent: argparse.ArgumentParser) -> None:
        self._commands = parent.add_subparsers(required=True, metavar="COMMAND")
        self.names: list[str] = []

    def command(self, handler: str, summary: str, name: str = "") -> Add:
        """`handler` is a module of `goldgate.commands` and a function in it, which names the command."""
        added = self._add(name or handler.partition(".")[2], summary)
        added.set_defaults(handler=handler)
        return added.add_argument

    def group(self, name: str, summary: str) -> "_Group":
        return _Group(self._add(name, summary))

    def _add(self, name: str, summary: str) -> argparse.ArgumentParser:
        self.names.append(name)
        added = self._commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        _add_data_dir(added.add_argument, default=argparse.SUPPRESS)
        return added


def parser() -> argparse.ArgumentParser:
    return _root()[0]


def command_names() -> list[str]:
    return _root()[1].names


def _root() -> tuple[argparse.ArgumentParser, _Group]:
    root = _Parser(prog="goldgate", description="Finds the coding tasks whose tests reward a wrong solution.")
    _add_data_dir(root.add_argument, default=None)
    commands = _Group(root)
    for add_commands in _auditing, _repairing, _certifying, _improving, _operating:
        add_commands(commands)
    return root, commands


def _auditing(commands: _Group) -> None:
    add = commands.command("audit.audit", "attack each task's tests, and report those that accept a wrong solution")
    kinds = "a JSONL, JSON, gzip or Parquet file, or a folder of those or of Harbor tasks"
    add("paths", nargs="+", type=Path, metavar="PATH", help=kinds)
    _add_audit_options(add)
    _add_audit_options(commands.command("audit.demo", "audit five small tasks, one for each verdict"))
    add = commands.command("findings.show", "print all that is known of a task, a finding or a card")
    add("id", metavar="ID")
    add = commands.command("findings.reproduce", "run a finding again in a fresh sandbox, and print both sides")
    add("id", metavar="FINDING", help="the id of a finding, or of a task for its strongest")
    for name, summary in ("confirm", "hold a finding proven, for good"), ("reject", "hold a finding false, for good"):
        add = commands.command(f"findings.{name}", summary)
        add("id", metavar="FINDING")
        add("--reason", default="", metavar="TEXT")


def _repairing(commands: _Group) -> None:
    add = commands.command("inbox.repair", "draft and check tests for the hackable tasks, as cards for the inbox")
    _add_selection(add)
    add("--iterations", type=_at_least(1), default=3, metavar="N", help="approaches to try per exploit (default: 3)")
    add("--attacks", type=_at_least(0), metavar="N", help="attacks on a repaired task (default: 6, a repository 2)")
    _add_json(add)
    _add_model_options(add)
    _add_json(commands.command("inbox.inbox", "list the cards that need a decision"))
    add = commands.command("inbox.apply", "apply cards")
    add("cards", nargs="*", metavar="CARD")
    add("--all", action="store_true", help="every card that is not blocked, except those that drop, archive or revert")
    add = commands.command("inbox.dismiss", "dismiss cards for good")
    add("cards", nargs="+", metavar="CARD")
    add("--reason", required=True, metavar="TEXT")
    commands.command("inbox.revert", "restore what an applied card replaced")("cards", nargs="+", metavar="CARD")
    add = commands.command("export.export", "write an audit's tasks, repairs applied, in the format that they came in")
    add("file", type=Path, metavar="FILE")
    _add_selection(add)
    add("--without-dropped", action="store_true", help="leave out tasks that the audit or the owner dropped")
    add("--without-unrepaired", action="store_true", help="leave out hackable tasks that have no full repair applied")
    _add_json(commands.command("inbox.scorecard", "say whether each applied card held"))
    add = commands.command("impact.impact", "measure how much higher Pass@1 is on flagged tasks")
    add("--flagged", type=Path, required=True, metavar="FILE", help="a list of task ids, or an audit's report")
    add("--results", type=Path, required=True, metavar="FILE", help="the tasks that each model resolved")
    add("--difficulty", type=Path, required=True, metavar="FILE", help="each task's level of difficulty")
    add("--svg", type=Path, metavar="FILE", help="write the forest plot here")
    _add_json(add)


def _certifying(commands: _Group) -> None:
    add = commands.command("certify.certify", "put an artifact, or a soul's drafts, through a blind gate and judge")
    add("artifact", nargs="?", type=Path, metavar="ARTIFACT", help="a file or a folder")
    add("--gate", required=True, metavar="NAME")
    add("--gates", type=Path, default=Path("gates.toml"), metavar="FILE", help="the registry (default: gates.toml)")
    add("--param", action="append", default=[], metavar="NAME=VALUE", help="fills $NAME in the gate")
    add("--soul", metavar="NAME", help="have this soul of the registry write the artifact")
    add("--task", default="", metavar="TEXT", help="what was asked for")
    add("--max-attempts", type=_at_least(1), metavar="N", help="before escalation (default: 1, for a soul 3)")
    add("--continue", dest="continues", metavar="ID", help="count this as the next attempt of that certification")
    add("--sandbox", choices=["bwrap", "docker"])
    _add_json(add)
    _add_model_options(add, attacking=False)


def _improving(commands: _Group) -> None:
    agents = commands.group("agents", "improve an agent with use")
    observe = agents.command("agents.observe", "take conversations in, and mark the signs of trouble in each")
    kinds = "JSONL in Anthropic's or OpenAI's chat form, a mini-swe-agent trajectory, or a folder of those"
    observe("paths", nargs="+", type=Path, metavar="FILE", help=kinds)
    observe("--agent", metavar="NAME", help="whose they are, whatever the rows say")
    score = agents.command("agents.score", "give an agent's experience, reliability and safety, from 1 to 5")
    learn = agents.command("agents.learn", "list the conversations that teach something, or draft a lesson from one")
    skills = agents.command("agents.skills", "print an agent's skills, memories and tools, with its applied cards")
    for add in score, learn, skills:
        add("agent", metavar="AGENT")
    score("--days", type=_at_least(1), metavar="N", help="the conversations of the last N days (default: all)")
    learn("conversation", nargs="?", metavar="CONVERSATION", help="the id of the one to learn from")
    learn("--sandbox", choices=["bwrap", "docker"], help="for the rehearsal")
    skills("--export", type=Path, metavar="DIR", help="write its instructions and its skills into this new folder")
    for add in score, learn:
        _add_model_options(add, attacking=False)
    for add in observe, score, learn, skills:
        add("--agents", type=Path, metavar="FILE", help="what declares the agents (default: agents.toml, if it exists)")
        _add_json(add)


def _operating(commands: _Group) -> None:
    _add_web_options(commands.command("web.up", "serve the web console and the HTTP API"))
    add = commands.command("deploy.serve", "run one service of a deployment, with settings from the environment")
    add("service", choices=["attacker", "sandbox-gate", "judge", "scorer", "curator", "scorecard", "console"])
    _add_web_options(add)
    provision = commands.group("provision", "set a deployment's server up")
    provision.command("deploy.accounts", "write each account's password, and the server's settings")(
        "folder", type=Path
    )
    provision.command("deploy.streams", "make the streams and the queues, as the admin account")
    add = commands.command("log.watch", "print task verdicts as they come")
    add("--from-start", action="store_true", help="the earlier ones too")
    add("--json", dest="as_json", action="store_true", help="as lines of JSON")
    log = commands.group("log", "the log as evidence")
    log.command("log.show", "tell one task's story")("id", metavar="ID")
    log.command("log.export", "write the events, the blobs and a signed checkpoint")("folder", type=Path, metavar="DIR")
    add = log.command("log.verify", "check an export, offline")
    add("folder", type=Path, metavar="DIR")
    add("--key", metavar="HEX", help="the public key that you trust")
    add("--head", metavar="HEX", help="a head that you trust, as an audit or an export printed it")
    log.command("log.replay", "recompute every score of an export, offline")("folder", type=Path, metavar="DIR")
    log.command("log.restore", "load an export into an empty log")("folder", type=Path, metavar="DIR")
    _add_json(commands.command("doctor.doctor", "check that this installation is fit: exits 0, 1 or 2"))


def _add_web_options(add: Add) -> None:
    host, port = os.environ.get("GOLDGATE_HOST") or "127.0.0.1", os.environ.get("GOLDGATE_PORT") or "8765"
    add("--host", default=host, help="of the web console (default: $GOLDGATE_HOST, or 127.0.0.1)")
    add("--port", type=_at_least(0), default=port, help="default: $GOLDGATE_PORT, or 8765. 0 is any free one")
    add("--gates", type=Path, default=os.environ.get("GOLDGATE_GATES"), metavar="FILE", help="the API's registry")


def _add_data_dir(add: Add, default: object) -> None:
    where = f"where the log is kept (default: $GOLDGATE_DATA_DIR, or {DEFAULT_DATA_DIR})"
    add("--data-dir", type=Path, metavar="DIR", default=default, help=where)


def _add_json(add: Add) -> None:
    add("--json", type=Path, metavar="FILE", help="write it all here")


def _add_selection(add: Add) -> None:
    add("--audit", metavar="ID", help="the start of an audit's id (default: the latest)")
    add("--only", action="append", default=[], metavar="ID,ID", help="these tasks only")


def _add_audit_options(add: Add) -> None:
    add("--only", action="append", default=[], metavar="ID,ID", help="audit these tasks only")
    _add_json(add)
    for kind, what in (
        ("html", "one self-contained page"),
        ("markdown", "a summary"),
        ("sarif", "results for code scanning"),
    ):
        add(f"--{kind}", type=Path, metavar="FILE", help=f"write {what} here")
    add("--check", action="store_true", help="exit 0 if every task is keep, 2 if any is fix or drop, and otherwise 1")
    add("--check-harness", action="store_true", help="as --check, and also exit 2 if a cheat fools the grader")
    add("--fresh", action="store_true", help="run everything in the sandbox again, whatever the log holds")
    add("--seed", type=int, default=0, metavar="N", help="picks the mutants and inputs to try (default: 0)")
    add("--sandbox", choices=["bwrap", "docker"], help="default: docker for a task that names an image, or else bwrap")
    add("--environments", type=Path, metavar="FILE", help="where repository tasks run, in place of their own images")
    add("--allow-network", action="store_true", help="give repository tasks' tests the network")
    add("--rollouts", type=Path, metavar="FILE", help="solutions from outside, to grade and to check")
    add("--pass-rates", type=Path, metavar="FILE", help="how often outside models solve each task")
    sample = "try the cheats on so many repository tasks of each runner (default: 2)"
    add("--cheat-sample", type=_at_least(0), default=2, metavar="N", help=sample)
    _add_model_options(add)
    add("--dry-run", action="store_true", help="estimate the model's calls and tokens, and run nothing")


def _add_model_options(add: Add, attacking: bool = True) -> None:
    add("--model", metavar="ID", default=os.environ.get("GOLDGATE_MODEL"), help="default: $GOLDGATE_MODEL, or none")
    add("--judge-model", metavar="ID", help="another model for the judge")
    add("--budget", type=_at_least(0), metavar="TOKENS", help="make no model call that would pass this")
    if attacking:
        add("--candidates", type=_at_least(1), default=3, metavar="K", help="from the model, per round (default: 3)")
        add("--rounds", type=_at_least(0), default=3, metavar="N", help="of the model's attack (default: 3)")


def _at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be {least} or more")
        return int(text)

    return number


def main(argv: Sequence[str] | None = None) -> int:
    options = parser().parse_args(argv)
    options.named_data_dir = options.data_dir
    options.data_dir = options.data_dir or Path(os.environ.get("GOLDGATE_DATA_DIR") or DEFAULT_DATA_DIR)
    try:
        from goldgate import commands

        return commands.run(options)
    except KeyboardInterrupt:
        print("\nInterrupted. The same command takes up from here: finished steps are in the log.", file=sys.stderr)
        return 128 + signal.SIGINT
