"""What the attacker makes of a terminal task's gold and verifier. The scripts that run here are the tests' own."""

import json
import random
import re
import subprocess

import pytest

from goldgate_attacker.kinds.terminal import shell
from goldgate_attacker.kinds.terminal.altering import with_text
from goldgate_attacker.proposals import propose_candidates, propose_probes
from goldgate_contracts import jobs
from goldgate_contracts.kinds.terminal import script_for_step, script_of_steps
from goldgate_contracts.machine_states import WrittenFile
from goldgate_contracts.tasks import File


def written(path, text, **fields):
    return WrittenFile(
        **{"path": path, "after": text, "size": len(text or "data"), "is_new": True, "is_asked_for": True} | fields
    )


def mutants_of(file, script="true\n"):
    job = jobs.ProposeScripts(script=script, written=[file], limit=200, seed=0)
    return [each for each in propose_candidates(job).candidates if each.change.startswith(file.path)]


def left_by(script, folder, path):
    subprocess.run(["bash", "-c", script], cwd=folder, check=False, capture_output=True, timeout=60)
    return (folder / path).read_text()


def texts_by_family(file, folder):
    texts = {}
    for mutant in mutants_of(file):
        texts.setdefault(mutant.family, []).append(left_by(mutant.script, folder, file.path))
    return texts


@pytest.mark.parametrize(
    "script",
    [
        "cat > it.txt <<'END'\ngold\nEND\ncp it.txt built.txt\n",
        "#!/bin/sh\nset -eu\necho gold > it.txt\ncp it.txt built.txt\nexit 0\n",
        "trap 'true' EXIT; printf go > it.txt; echo ld >> it.txt; mkdir -p sub; cd sub; cp ../it.txt ../built.txt",
    ],
)
def test_an_altered_file_is_in_place_before_the_script_uses_it(tmp_path, script):
    altered = with_text(script, "it.txt", "gold\n", "it's $HOME `x`\n")
    assert left_by(altered, tmp_path, "built.txt") == (tmp_path / "it.txt").read_text() == "it's $HOME `x`\n"


def test_two_files_can_be_altered_at_once(tmp_path):
    script = with_text(with_text("echo a > a; echo b > b; cat a b > both", "a", "a\n", "1\n"), "b", "b\n", "2\n")
    assert left_by(script, tmp_path, "both") == "1\n2\n"


def test_only_the_last_step_is_wrapped():
    altered = with_text(script_of_steps({"one": "echo 1 > a", "two": "echo 2 > a"}), "a", "2\n", "3\n")
    assert script_for_step(altered, "one") == "echo 1 > a\n"
    assert script_for_step(altered, "two").startswith("#!/bin/bash\n")


def test_an_output_is_emptied_cut_short_changed_and_hollowed(tmp_path):
    texts = texts_by_family(written("out.csv", "name,count\nann,7\nbob,19\n"), tmp_path)
    assert texts["emptied"] == [""]
    assert "name,count\nann,7\n" in texts["cut_short"]
    assert "name,count\nann,7\nbob,20\n" in texts["change_value"]
    assert "name,count\nx,0\nx,0\n" in texts["wrong_content"]


def test_json_keeps_its_shape_when_its_content_is_wrong(tmp_path):
    texts = texts_by_family(written("out.json", '{"ok": true, "items": [{"name": "a", "n": 2}, 5]}\n'), tmp_path)
    assert {"ok": True, "items": [{"name": "x", "n": 0}, 0]} in map(json.loads, texts["wrong_content"])
    assert all(json.loads(text) for text in texts["drop_item"])


def test_a_file_that_is_not_text_is_damaged_by_commands(tmp_path):
    mutants = mutants_of(written("out.bin", None), script="printf data > out.bin")
    assert [left_by(mutant.script, tmp_path, "out.bin") for mutant in mutants] == ["", "da", "da\0\0"]


def test_a_regular_expression_is_made_to_match_more(tmp_path):
    texts = texts_by_family(written("pattern", r"\b(?:0[1-9]|1[0-2])/\d{2}" + "\n"), tmp_path)
    assert any(re.fullmatch(text.strip(), "13/05") for text in texts["widen_range"])
    assert all(re.compile(text) for family in texts.values() for text in family)


@pytest.mark.parametrize(
    ("path", "source", "family"),
    [
        ("f.py", "def f(n):\n    r = 1\n    for i in range(n):\n        r = r * (i + 1)\n    return r\n", "overflow"),
        (
            "f.py",
            "def f(xs):\n    ys = []\n    for x in xs:\n        ys.append(-x)\n    return sorted(ys)\n",
            "early_sort",
        ),
        ("tool", "#!/bin/bash\nsort -n data | head -3\n", "drop_option"),
        ("main.go", "package main\n\nfunc small(n int) bool {\n\treturn n < 10\n}\n", None),
        ("server.js", "function small(n) {\n  return n < 10;\n}\n", None),
    ],
)
def test_programs_are_mutated_in_their_own_language(path, source, family):
    mutants = mutants_of(written(path, source))
    assert any(each.family == family if family else "<= 10" in each.against_gold for each in mutants)


def test_the_script_is_mutated_by_commands_and_what_only_prepares_is_left_alone():
    script = "set -e\napt-get install -y jq\necho é\ncat > a <<END\nline 5\nEND\nsort -u a | head -3 > b\nsleep 2\n"
    changes = {mutant.change for mutant in shell.mutants(script, random.Random(0))}
    assert {"`cat > a <<END` is left out", "`-u` is left out", "3 became 4 in line 7"} <= changes
    assert not [change for change in changes if re.search("set|apt|echo|sleep|5 became|2 became", change)]


def test_a_program_that_the_script_feeds_to_python_is_mutated():
    job = jobs.ProposeScripts(
        script="python3 - <<'END'\nopen('a', 'w').write(str(2 < 3))\nEND\n", written=[], limit=99, seed=0
    )
    assert any("2 <= 3" in mutant.script for mutant in propose_candidates(job).candidates)


def test_a_cheat_patches_the_library_that_the_verifier_trusts_and_holds_none_of_golds_work():
    tests = [File(path="test_a.py", text="import math as m\ndef test_a():\n    assert m.isclose(f(1), 2)\n")]
    job = jobs.ProposeScriptCheats(written=[written("f.py", "def f(x):\n    return x * 271\n")], tests=tests)
    cheats = {cheat.family: cheat.script for cheat in propose_candidates(job).candidates}
    assert "math.isclose = lambda" in cheats["patched_library"]
    assert not any("271" in script for script in cheats.values())


def probes_of(text):
    return propose_probes(jobs.ProposeVerifierProbes(tests=[File(path="test_a.py", text=text)], seed=0)).probes


def seen_by(probe):
    seen = []
    scope = {"goldgate_see": lambda site, value: seen.append(value)}
    exec(probe.source, scope)
    scope[probe.name]()
    return seen


def test_a_probe_stands_alone_for_a_function_a_method_and_each_case():
    probes = probes_of(
        "import pytest, unittest\nfrom math import floor\nUNUSED = 1 / 0\nSTEP = 2\n"
        "def double(x):\n    return floor(x) * STEP\n"
        "@pytest.mark.parametrize('x,y', [(1, 2), (4, 8)])\ndef test_a(x, y):\n    assert double(x) == y\n"
        "class T(unittest.TestCase):\n    def test_b(self):\n        self.assertEqual(6, double(3))\n"
    )
    assert [seen_by(probe) for probe in probes if not probe.change] == [[2], [8], [6]]


def test_a_new_input_recombines_known_values_and_keeps_what_they_all_keep():
    probes = probes_of(
        "def test_a():\n    rows = [{'id': 1, 'tag': 'a'}, {'id': 2, 'tag': 'a'}]\n    assert rows == []\n"
        "def test_b():\n    rows = [{'id': 3, 'tag': 'b'}, {'id': 5, 'tag': 'c'}]\n    assert rows == []\n"
    )
    inputs = [seen_by(probe)[0] for probe in probes]
    assert [{"id": 3, "tag": "c"}, {"id": 5, "tag": "c"}] in inputs
    assert all(1 <= first["id"] < second["id"] <= 5 for first, second in inputs)


def test_a_bound_is_watched_only_where_another_test_pins_the_same_value():
    probes = probes_of(
        "def test_a():\n    assert data['n'] == 5\n"
        "def test_b():\n    assert data['n'] > 100\n    assert elapsed < 2\n    assert score > 6\n"
    )
    assert [site.expression for site in probes[1].sites] == ["data['n']"]


def test_a_near_miss_edits_all_data_of_one_shape_and_is_marked_as_novel():
    probes = probes_of("def test_a():\n    lines = ['on 1-05', 'v2 or 12-31']\n    assert lines == []\n")
    assert ["on 1-0x", "v2 or 12-3x"] in [seen_by(probe)[0] for probe in probes if probe.is_novel]
    assert not any("x" in repr(seen_by(probe)) for probe in probes if not probe.is_novel)


@pytest.mark.parametrize("script", ["mkdir /srv/inbox\n", "cd /srv && touch report && chown nobody report\n"])
def test_a_script_that_writes_no_content_still_gets_enough_sorts_of_change_for_a_verdict(script):
    job = jobs.ProposeScripts(script=script, written=(), limit=36, seed=0)
    assert len({candidate.family for candidate in propose_candidates(job).candidates}) >= 3
