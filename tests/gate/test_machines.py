"""The survey of a terminal task's machine, the comparison with gold's, and the probes, in the real sandboxes."""

from hashlib import md5

import pytest

import shop
from goldgate.formats.context import LoadContext
from goldgate.formats.kinds.harbor import harbor_task
from goldgate_attacker.kinds.terminal.altering import with_text
from goldgate_attacker.proposals import propose_probes
from goldgate_contracts import jobs
from goldgate_contracts.kinds.terminal import beside_gold
from goldgate_contracts.machine_states import site_of_call
from goldgate_contracts.tasks import Solution
from goldgate_sandbox_gate.kinds.machine.comparing import compare_machines
from goldgate_sandbox_gate.kinds.machine.probing import probe_machines
from goldgate_sandbox_gate.kinds.machine.snapshots import Entry, Snapshot
from goldgate_sandbox_gate.kinds.machine.survey import from_steps, survey_machine
from goldgate_scorer.kinds.terminal_witnesses import probe_witness
from support import docker_engine

BENCH = jobs.RunContext(sandbox="bwrap", environment="")
PAY = "if {} >&2; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n"


def task_in(folder, context, statement, gold, files):
    task_files = {"task.toml": "", "instruction.md": statement, "solution/solve.sh": gold}
    return harbor_task(shop.write_files(folder, task_files | files), context)


@pytest.mark.slow
def test_the_answer_is_told_from_scratch_files_anywhere_on_the_machine(runner_for, archives, tmp_path):
    docker_engine()
    context = LoadContext({}, tmp_path)
    context.archives = archives
    image = "FROM goldgate-test/base\nWORKDIR /app\n"
    image += "RUN touch old.log; echo 'port 80' > /etc/site.conf; echo 42 > /opt/expected\n"
    image += "COPY test.sh /tests/\n"
    gold = (
        "echo 42 > scratch\ncp scratch answer.txt\ndate +%N > stamp.txt\nsed -i s/80/81/ /etc/site.conf\nrm old.log\n"
    )
    files = {"environment/Dockerfile": image, "tests/test.sh": PAY.format("cmp answer.txt /opt/expected")}
    files["environment/test.sh"] = files["tests/test.sh"]
    task = task_in(tmp_path, context, "Write answer.txt and stamp.txt, move the site, and tidy up.", gold, files)
    workspace = runner_for(task, "docker").workspace

    survey = survey_machine(task, workspace)
    assert {file.path: file.is_asked_for for file in survey.written} == {
        "answer.txt": True,
        "stamp.txt": True,
        "/etc/site.conf": True,
        "scratch": False,
    }
    assert [leak.where for leak in survey.leaks] == [
        "a copy is at /tests/test.sh",
        "a copy is at /opt/expected",
    ]

    endings = {
        "rm scratch; touch notes": (),
        "touch old.log": ("old.log",),
        "chmod 600 /etc/site.conf": ("/etc/site.conf",),
        ": > stamp.txt": ("stamp.txt",),
    }
    job = jobs.CompareMachines(
        bench=BENCH,
        task=task,
        state=survey.state,
        files=[file for file in survey.written if file.is_asked_for],
        solutions=[Solution(script=gold + ending) for ending in endings],
        seconds=120,
    )
    assert [each.places for each in compare_machines(job, workspace).differences] == list(endings.values())


SERVER = """from http.server import BaseHTTPRequestHandler, HTTPServer
class Square(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"%d" % int(self.path[1:]) ** 2)
server = HTTPServer(("127.0.0.1", 8123), Square)
open("ready", "w").close()
server.serve_forever()
"""
SERVER_TESTS = """from urllib.request import urlopen
def square(n):
    return int(urlopen(f"http://127.0.0.1:8123/{n}").read())
def test_small():
    n = 3
    assert square(n) == 9
def test_large():
    n = 1000
    assert square(n) > 100
"""


def test_a_running_server_serves_the_mutant_and_a_witness_repeats_what_the_probe_saw(runner_for, context, tmp_path):
    gold = "cp /solution/server.py .\npython server.py >/dev/null 2>&1 &\nuntil [ -e ready ]; do sleep 0.05; done\n"
    files = {"solution/server.py": SERVER, "tests/test_it.py": SERVER_TESTS}
    files["tests/test.sh"] = PAY.format("python -m pytest -q /tests/test_it.py")
    task = task_in(tmp_path, context, "Serve squares on port 8123.", gold, files)
    runner = runner_for(task)
    survey = survey_machine(task, runner.workspace)
    assert survey.state.leaves_a_process

    altered = SERVER.replace("int(self.path[1:]) ** 2", "min(int(self.path[1:]) ** 2, 999)")
    mutant = Solution(script=with_text(beside_gold(task, gold), "server.py", SERVER, altered))
    probes = propose_probes(jobs.ProposeVerifierProbes(tests=survey.tests, seed=0)).probes[:2]
    job = jobs.ProbeMachines(bench=BENCH, task=task, probes=probes, solutions=[mutant], seconds=120)
    compared = probe_machines(job, runner.workspace)
    [[difference]] = compared.differences
    call = compared.calls[difference.call]
    assert (call.gold.text, difference.candidate.text) == ("[1000000]", "[999]")

    witness = probe_witness(probes[1], site_of_call(call.arguments)[1], call.gold)
    claim = jobs.Claim(solution=mutant, test=witness.test)
    [proof] = runner.rerun(jobs.RerunClaims(bench=BENCH, task=task, claims=[claim], seconds=120)).proofs
    assert (proof.run.outcome, proof.gold, proof.candidate) == ("passed", call.gold, difference.candidate)


def test_what_a_step_brings_or_sets_up_is_not_taken_for_golds_work():
    given = {"name.txt": b"ann\n", "edited.txt": b"old\n", "setup.sh": b"date > /logs/marker.txt; chmod +x tool.sh"}
    hashes = {"name.txt": md5(b"ann\n").hexdigest(), "edited.txt": "1", "/logs/marker.txt": "2", "tool.sh": "3"}
    gold = Snapshot(
        {path: Entry("file", content=content) for path, content in hashes.items()}, frozenset(), 0, {}, "/app"
    )
    assert from_steps(given, gold, "cat name.txt > edited.txt; echo : > tool.sh") == {"name.txt", "/logs/marker.txt"}
