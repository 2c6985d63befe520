"""How a whole program in each language is compiled and started.

The exported grader carries this folder, so it uses the standard library alone.
"""

from collections.abc import Sequence

from goldgate_sandbox_gate.toolchains.compilers.gnu import CCompiler, CppCompiler
from goldgate_sandbox_gate.toolchains.compilers.java import JavaCompiler
from goldgate_sandbox_gate.toolchains.compilers.protocol import Build, Builder, Compiler, Program, Source
from goldgate_sandbox_gate.toolchains.compilers.python import PythonCompiler

COMPILERS: dict[str, Compiler] = {
    "python": PythonCompiler(),
    "c": CCompiler(),
    "cpp": CppCompiler(),
    "java": JavaCompiler(),
}


def compile_all(sources: Sequence[Source], builder: Builder) -> list[Program]:
    """Compile the sources of each language together, which lets its compiler share work between them."""
    programs: dict[Source, Program] = {}
    for language in {source.language for source in sources}:
        distinct = list(dict.fromkeys(source for source in sources if source.language == language))
        if compiler := COMPILERS.get(language):
            for source, build in zip(distinct, compiler.compile(distinct, builder), strict=True):
                programs[source] = Program(source, build, compiler.launch(source, build))
        else:
            gap = f"goldgate does not run programs in {language}. Give one in {', '.join(COMPILERS)} instead."
            programs |= {source: Program(source, Build(gap=gap)) for source in distinct}
    return [programs[source] for source in sources]
