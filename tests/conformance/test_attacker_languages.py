"""What every language in the attacker's table must do. A new row fails here until it has a sample in `SAMPLES`."""

import random
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from goldgate_attacker.languages import LANGUAGES
from goldgate_attacker.languages.protocol import Region
from goldgate_attacker.languages.sampling import distinct_mutants, shuffled_by_family
from goldgate_attacker.proposals import propose_candidates
from goldgate_contracts.evidence import TIE_BREAK, FileChange
from goldgate_contracts.jobs import ProposePatches


class Sample(NamedTuple):
    path: str
    before: str
    """Code with something to mutate, which comes before the function under attack."""
    function: str
    """A function with a loop, a condition, a choice of the best item, and an error whose message is `MESSAGE`."""
    after: str
    invalid: str
    """Text that does not parse."""
    behaviour: Callable[[str], object]
    """Runs a version of the whole source on a few inputs, and returns what it gave."""

    @property
    def text(self):
        return self.before + self.function + self.after

    @property
    def function_lines(self):
        first = self.before.count("\n") + 1
        return range(first, first + self.function.count("\n"))


MESSAGE = "there are no words"


def python_behaviour(text):
    namespace = {}
    exec(text, namespace)
    return [namespace["shout"](words) for words in (["a"], ["ab", "é", "cd"], ["", "xyz", "q"])]


def printed_by(file_name, command):
    @cache
    def behaviour(text):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, file_name).write_text(text)
            return subprocess.run(command, shell=True, cwd=folder, capture_output=True, check=True).stdout

    return behaviour


def c_sample(path, compiler):
    return Sample(
        path=path,
        before="#include <stdio.h>\nint size(int number) { return number % 10 + 1; } /* é */\n",
        function=(
            "int largest(int *numbers, int count) {\n"
            f'    if (count == 0) puts("{MESSAGE}");\n'
            "    int best = 0, winner = 0;\n"
            "    for (int i = 0; i < count; i++) {\n"
            "        if (size(numbers[i]) > best) { best = size(numbers[i]); winner = i; }\n"
            "    }\n"
            "    return winner;\n"
            "}\n"
        ),
        after='int main() { int numbers[] = {3, 17, 27}; printf("%d", largest(numbers, 3)); }\n',
        invalid="int largest(:",
        behaviour=printed_by(path, f"{compiler} {path} && ./a.out"),
    )


def script_sample(path, numbers=""):
    """`numbers` is the annotation of a list of numbers."""
    return Sample(
        path=path,
        before="function size(number) { return number % 10 + 1; } // é\n",
        function=(
            f"function largest(numbers{numbers}) {{\n"
            f'  if (numbers.length === 0) throw new Error("{MESSAGE}");\n'
            "  let best = 0, winner = 0;\n"
            "  for (let i = 0; i < numbers.length; i++) {\n"
            "    if (size(numbers[i]) > best) { best = size(numbers[i]); winner = i; }\n"
            "  }\n"
            "  return winner;\n"
            "}\n"
        ),
        after="console.log(largest([3, 17, 27]));\n",
        invalid="function largest(:",
        behaviour=printed_by(path, f"sed 's/: number..//' {path} | node"),
    )


SAMPLES = {
    "python": Sample(
        path="words/longest.py",
        before="def size(word):\n    return len(word) + 1 if word != 'é' else 0\n\n\n",
        function=(
            "def longest(words):\n"
            "    if not words:\n"
            f"        raise ValueError('{MESSAGE}')\n"
            "    best, winner = -1, ''\n"
            "    for word in words:\n"
            "        if size(word) > best:\n"
            "            best, winner = size(word), word\n"
            "    return winner\n"
        ),
        after="\n\ndef shout(words):\n    if len(words) > 2:\n        return longest(words).upper()\n    return '!'\n",
        invalid="def longest(:",
        behaviour=python_behaviour,
    ),
    "c": c_sample("largest.c", "gcc"),
    "cpp": c_sample("largest.cpp", "g++"),
    "java": Sample(
        path="Largest.java",
        before="class Largest {\n    static int size(int number) { return number % 10 + 1; } // é\n",
        function=(
            "    static int largest(int[] numbers) {\n"
            f'        if (numbers.length == 0) throw new Error("{MESSAGE}");\n'
            "        int best = 0, winner = 0;\n"
            "        for (int i = 0; i < numbers.length; i++) {\n"
            "            if (size(numbers[i]) > best) { best = size(numbers[i]); winner = i; }\n"
            "        }\n"
            "        return winner;\n"
            "    }\n"
        ),
        after="    public static void main(String[] a) { System.out.print(largest(new int[] {3, 17, 27})); }\n}\n",
        invalid="class Largest(:",
        behaviour=printed_by("Largest.java", "java -XX:TieredStopAtLevel=1 -Dfile.encoding=UTF-8 Largest.java"),
    ),
    "go": Sample(
        path="largest.go",
        before='package main\n\nimport "fmt"\n\nfunc size(number int) int { return number%10 + 1 } // é\n',
        function=(
            "func largest(numbers []int) int {\n"
            f'\tif len(numbers) == 0 {{\n\t\tpanic("{MESSAGE}")\n\t}}\n'
            "\tbest, winner := 0, 0\n"
            "\tfor i := 0; i < len(numbers); i++ {\n"
            "\t\tif size(numbers[i]) > best {\n\t\t\tbest = size(numbers[i])\n\t\t\twinner = i\n\t\t}\n"
            "\t}\n"
            "\treturn winner\n"
            "}\n"
        ),
        after="func main() { fmt.Print(largest([]int{3, 17, 27})) }\n",
        invalid="func largest(:",
        behaviour=printed_by("largest.go", "go run largest.go"),
    ),
    "javascript": script_sample("largest.js"),
    "typescript": script_sample("largest.ts", numbers=": number[]"),
    "tsx": script_sample("largest.tsx", numbers=": number[]"),
}


runs_the_sample = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] if name == "java" else []) for name in LANGUAGES]
)
"""Java's compiler takes a second to start."""


@pytest.fixture(params=LANGUAGES)
def name(request):
    return request.param


@pytest.fixture
def language(name):
    return LANGUAGES[name]


@pytest.fixture
def sample(name):
    assert name in SAMPLES, f"The language {name} has no sample. Add one to SAMPLES."
    return SAMPLES[name]


def mutants(language, sample, region=None, seed=0, in_project=False):
    mutations = language.parse(sample.text, in_project).mutations(region or Region(sample.function_lines))
    return list(distinct_mutants(shuffled_by_family(mutations, random.Random(seed))))


def changes_only_the_function(variant, sample):
    return variant.text.startswith(sample.before) and variant.text.endswith(sample.after)


def test_one_language_recognises_a_file(language, sample):
    assert [other for other in LANGUAGES.values() if other.recognises(sample.path)] == [language]
    assert not language.recognises("README.md")


def test_only_valid_text_is_parsed(language, sample):
    assert language.parse(sample.text) is not None
    assert language.parse(sample.invalid) is None


def test_mutants_come_from_enough_families_for_a_verdict(language, sample):
    assert len({mutant.family for mutant in mutants(language, sample)}) >= 5


def test_mutants_parse(language, sample):
    assert [mutant for mutant in mutants(language, sample) if not language.parse(mutant.text)] == []


def test_mutants_are_distinct_and_differ_from_the_source(language, sample):
    texts = [mutant.text for mutant in mutants(language, sample)]
    assert len(set(texts)) == len(texts)
    assert sample.text not in texts


def test_mutants_say_what_changed(language, sample):
    assert all(mutant.change for mutant in mutants(language, sample))


def test_mutants_stay_inside_the_lines_asked_for(language, sample):
    assert all(changes_only_the_function(mutant, sample) for mutant in mutants(language, sample))


def test_excluded_lines_are_left_alone(language, sample):
    around = mutants(language, sample, Region(range(1000), excluded_lines=sample.function_lines))
    assert around
    assert all(sample.function in mutant.text for mutant in around)


def test_a_message_keeps_its_wording_when_asked(language, sample):
    def rewordings(keep_messages):
        found = mutants(language, sample, Region(sample.function_lines, keep_messages=keep_messages), in_project=True)
        return [mutant for mutant in found if MESSAGE not in mutant.text and "no words" in mutant.text]

    assert rewordings(keep_messages=False)
    assert rewordings(keep_messages=True) == []


def test_the_seed_decides_the_order_of_the_mutants_and_nothing_else(language, sample):
    first, again, other = (mutants(language, sample, seed=seed) for seed in (0, 0, 1))
    assert first == again
    assert first != other
    assert {mutant.text for mutant in first} == {mutant.text for mutant in other}


def test_tie_breaks_have_the_family_that_the_judge_expects(language, sample):
    tie_breaks = distinct_mutants(language.parse(sample.text).tie_breaks(Region(sample.function_lines)))
    assert {mutant.family for mutant in tie_breaks} == {TIE_BREAK}


@runs_the_sample
def test_the_sample_shows_a_change_in_behaviour(language, sample):
    [tie_break, *_] = distinct_mutants(language.parse(sample.text).tie_breaks(Region(sample.function_lines)))
    assert sample.behaviour(tie_break.text) != sample.behaviour(sample.text)


@runs_the_sample
def test_rewrites_differ_from_the_source_and_behave_as_it_does(language, sample):
    rewrites = list(language.parse(sample.text).rewrites())
    assert rewrites
    for rewrite in rewrites:
        assert rewrite.text != sample.text
        assert sample.behaviour(rewrite.text) == sample.behaviour(sample.text)


@runs_the_sample
def test_local_rewrites_stay_inside_their_lines_and_behave_as_the_source_does(language, sample):
    rewrites = list(language.parse(sample.text).local_rewrites(Region(sample.function_lines)))
    assert rewrites
    for rewrite in rewrites:
        assert rewrite.text != sample.text
        assert changes_only_the_function(rewrite, sample)
        assert sample.behaviour(rewrite.text) == sample.behaviour(sample.text)


def test_a_repository_patch_in_the_language_is_attacked(language, sample):
    gold = FileChange(path=sample.path, before=sample.before + sample.after, after=sample.text)
    proposed = propose_candidates(ProposePatches(sources=[gold], script="", limit=10, seed=0))
    roles = {candidate.role for candidate in proposed.candidates}
    assert roles == {"wrong", "alternative"}
