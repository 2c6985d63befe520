"""Runs the programs of a task's author, which make inputs and say whether they are valid."""

from importlib import resources

from goldgate_contracts.jobs import gate_programs as jobs
from goldgate_contracts.kinds.program import AuthorProgram
from goldgate_sandbox_gate.graders.programs.grading import (
    AUTHOR_ACCEPTS,
    AUTHOR_SECONDS,
    Machine,
    author_gap,
    crash_name,
)
from goldgate_sandbox_gate.toolchains.compilers.protocol import Ending, Source

_MAX_OBJECTION_LENGTH = 300
_RUN_CHECKTESTDATA = """import sys
from checktestdata.pyctd import main
sys.argv[1:] = ["validator.ctd"]
main()
"""


def source_of(program: AuthorProgram) -> Source:
    if program.language == "checktestdata":
        # The interpreter goes into the sandbox with it, because even parsing such a program evaluates its constants.
        modules = (module for module in resources.files("checktestdata").iterdir() if module.name.endswith(".py"))
        interpreter = sorted((f"checktestdata/{module.name}", module.read_text()) for module in modules)
        return Source("python", _RUN_CHECKTESTDATA, (*interpreter, ("validator.ctd", program.source)))
    files = tuple((file.path, file.text) for file in program.files if file.text is not None)
    return Source(program.language, program.source, files)


def generate(job: jobs.GenerateInputs, machine: Machine) -> jobs.InputsGenerated:
    inputs: list[str] = []
    gaps: list[str] = []
    executions = 0
    programs = machine.compile(list(map(source_of, job.generators)))
    for turn, (generator, program) in enumerate(zip(job.generators, programs, strict=True)):
        gap, made = author_gap(program), []
        for seed in () if gap else job.seeds[turn :: len(programs)]:
            launch = program.launch.given("", [str(seed), *generator.arguments])
            (ending,) = machine.run([launch], AUTHOR_SECONDS, seed=seed % 2**32, by_author=True)
            executions += 1
            if ending.code == 0 and ending.text.strip():
                made.append(ending.text)
            elif gap := author_gap(program, ending):
                break
            else:
                gap = f"It failed: {_said(ending)}" if ending.code else "It printed nothing."
        inputs += made
        if gap and not made:
            gaps.append(f"Generator {turn + 1} gave no input. {gap}")
    return jobs.InputsGenerated(inputs=tuple(inputs), gap=" ".join(gaps), executions=executions)


def validate(job: jobs.ValidateInputs, machine: Machine) -> jobs.InputsValidated:
    objections = [""] * len(job.inputs)
    executions = 0

    def unable(number: int, gap: str) -> jobs.InputsValidated:
        return jobs.InputsValidated(objections=(), gap=f"Validator {number} cannot run. {gap}", executions=executions)

    programs = machine.compile(list(map(source_of, job.validators)))
    for number, (validator, program) in enumerate(zip(job.validators, programs, strict=True), start=1):
        if gap := author_gap(program):
            return unable(number, gap)
        accepted = [position for position, objection in enumerate(objections) if not objection]
        launches = [program.launch.given(job.inputs[position], validator.arguments) for position in accepted]
        for position, ending in zip(accepted, machine.run(launches, AUTHOR_SECONDS, by_author=True), strict=True):
            executions += 1
            if gap := author_gap(program, ending):
                return unable(number, gap)
            if ending.code not in AUTHOR_ACCEPTS:
                objections[position] = _said(ending)
    return jobs.InputsValidated(objections=tuple(objections), executions=executions)


def _said(ending: Ending) -> str:
    return " ".join((ending.log or ending.text).split())[-_MAX_OBJECTION_LENGTH:] or crash_name(ending)
