"""The control that shows whether a mutant's file is built, and what a mutant that does not compile looks like."""

import pytest

import shop
from commits import GO_FILES, GO_FIX
from goldgate.formats.context import LoadContext
from goldgate_attacker.kinds.repository.go_probes import propose_go_tests
from goldgate_contracts import jobs
from goldgate_contracts.diffs import unified
from goldgate_contracts.evidence import FileChange
from goldgate_contracts.tasks import Environment, File, RepositoryTask, Solution
from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.kinds.repository import builds, go_probing

NOWHERE = jobs.RunContext(sandbox="bwrap", environment="")
ELSEWHERE = "//go:build plan9\n\npackage shop\n\nconst Most = 100\n"
UNTESTED = "\nfunc Tip(price int) int {\n\treturn price / 10\n}\n"
GOLD = {"shop.go": GO_FIX["shop.go"] + UNTESTED, "other.go": ELSEWHERE}


def patch(**texts):
    files = GOLD | {f"{name}.go": text for name, text in texts.items()}
    return Solution(source="".join(unified(path, GO_FILES.get(path), text) for path, text in files.items()))


def mutant(old, new):
    line = GOLD["shop.go"].partition(old)[0].count("\n") + 1
    return jobs.EditedFile(solution=patch(shop=GOLD["shop.go"].replace(old, new)), path="shop.go", lines=[line])


@pytest.fixture(scope="module")
def runner(runner_for, archives, tmp_path_factory):
    context = LoadContext(archives=archives)
    task = RepositoryTask(
        grader="swe-bench",
        statement=shop.STATEMENT,
        gold=patch(),
        environment=Environment(
            folder=context.pack(shop.write_files(tmp_path_factory.mktemp("go"), GO_FILES)), go="1.18"
        ),
        test_patch=unified("shop_test.go", GO_FILES["shop_test.go"], GO_FIX["shop_test.go"]),
        test_command="go test -v .",
        log_format="go",
        fail_to_pass=["TestDiscounted/free"],
        pass_to_pass=["TestDiscounted/half"],
    )
    return runner_for(task)


def test_only_a_mutant_that_is_built_and_compiles_gets_a_verdict(runner):
    solutions = [
        jobs.EditedFile(solution=patch(other=ELSEWHERE.replace("100", "1")), path="other.go"),
        mutant("> 100", "> 101"),
        mutant("> 100", "> 200"),
        mutant("return 0", 'panic("no")'),
        mutant("return 0", 'return "0"'),
        mutant("> 100", "> 102"),
    ]
    sources = [File(path=path, text=text) for path, text in GOLD.items()]
    job = jobs.ScreenBuilds(
        bench=NOWHERE, task=runner.task, sources=sources, solutions=solutions, least=4, most=4, seconds=120
    )
    screened = builds.screen(runner.grader, runner.workspace, job)
    assert screened.without_effect == ("other.go",)
    assert [run and run.outcome for run in screened.runs] == [None, "passed", "failed", "failed", "did_not_apply", None]


def test_probes_tell_a_wrong_survivor_from_an_equal_one_and_from_one_that_they_never_reach(runner):
    """The row's price is unsigned here, so the probes that make it negative do not compile."""
    text = GO_FIX["shop_test.go"].replace("price, percent, want int", "price uint\n\tpercent, want int")
    tests = FileChange(path="shop_test.go", before=None, after=text.replace("(row.price", "(int(row.price)"))
    source = FileChange(path="shop.go", before=GO_FILES["shop.go"], after=GOLD["shop.go"])
    proposed = propose_go_tests(
        jobs.ProposeGoTests(sources=[source], tests=[tests], related=(), fail_to_pass=(), seed=0)
    )
    job = jobs.CompareGoPatches(
        bench=NOWHERE,
        task=runner.task,
        files=[File(path=tests.path, text=tests.after)],
        probes=proposed.probes,
        solutions=[mutant("> 100", "> 101"), mutant("> 100", ">= 100"), mutant("/ 10\n", "/ 11\n")],
        seconds=120,
    )
    compared = go_probing.compare(runner.grader, runner.workspace, job)
    assert 0 < compared.probes < len(proposed.probes)
    assert [bool(differences) for differences in compared.differences] == [True, False, False]
    assert compared.reached == (True, True, False)


def test_a_go_that_is_too_old_is_named(gate):
    with pytest.raises(GoldgateError, match=r"needs Go 1\.999 or later"):
        gate.site("bwrap", Environment(folder="0" * 64, go="1.999"))
