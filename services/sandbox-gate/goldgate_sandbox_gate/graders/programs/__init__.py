"""The graders of program tasks. The exported grader carries this folder, so it uses the standard library alone."""

from goldgate_sandbox_gate.graders.programs import trainers
from goldgate_sandbox_gate.graders.programs.grader import ProgramGrader
from goldgate_sandbox_gate.graders.programs.judges import CodeContestsGrader, KattisGrader, TokensGrader
from goldgate_sandbox_gate.graders.programs.multipl_e import MultiplEGrader

PROGRAM_GRADERS: dict[str, type[ProgramGrader]] = {
    "tokens": TokensGrader,
    "kattis": KattisGrader,
    "code-contests": CodeContestsGrader,
    "verl": trainers.VerlGrader,
    "sandbox-fusion": trainers.SandboxFusionGrader,
    "rllm": trainers.RllmGrader,
    "open-r1": trainers.OpenR1Grader,
    "apps": trainers.AppsGrader,
    "livecodebench": trainers.LiveCodeBenchGrader,
    "nemo-gym": trainers.NemoGymGrader,
    "multipl-e": MultiplEGrader,
}
